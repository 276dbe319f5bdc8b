# For `fusion-train compose`: clear scenes with more fish and more kinds of background than DeepFish has.
task: detector
sensors: [optical]
labels: [fish]
sources:
  - path: deepfish
    zoom: [0.8, 1.6]
  - path: bsds500
    backdrop: true
    zoom: [1.0, 2.0]
input_side: 640
crop: [640, 320]
augmentation: {centre_on_object: 0.5, paste: 1.0, cut_out: 1.0, murk: 0.4, occlude: 0.4, tilt: 0.5}
schedule: {steps: 1, batch: 1, rate: 0.001}  # composing does not use it
