# One sensor's YOLOv7, which underwater_paper starts from. For the sonar's: --set sensors=[sonar]
task: detector
architecture: yolov7
labels: [fish]
sources:
  - path: deepfish_pairs  # docs/underwater.md makes it
    zoom: [0.85, 1.2]
    credit: >-
      DeepFish (Saleh et al. 2020; CC BY 4.0) and BSDS500 (Arbeláez et al. 2011; non-commercial research and
      education), with synthetic sonar
sensors: [optical]
scale: 0.125
input_side: 320
crop: [192, 160]
min_score: 0.35
augmentation: {centre_on_object: 0.7, paste: 0.0, drop_sensor: 0.0, misalign: 0.0, thermal_gain: 0.0}
schedule:
  steps: 5000
  batch: 16
  rate: 0.004
  optimizer: muon
  weight_decay: 0.05
  warmup_steps: 50
  average: 0.995
