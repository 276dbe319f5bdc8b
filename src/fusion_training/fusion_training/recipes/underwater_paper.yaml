# The shipped `paper` detector: yolov7_fusion.yaml cut down to the weight limit and to a CPU.
task: detector
architecture: yolov7
labels: [fish]
sources:
  - path: deepfish_pairs  # docs/underwater.md makes it
    zoom: [0.85, 1.2]
    credit: >-
      DeepFish (Saleh et al. 2020; CC BY 4.0) and BSDS500 (Arbeláez et al. 2011; non-commercial research and
      education), with synthetic sonar
sensors: [optical, sonar]
start_from: runs/optical/model.onnx
second_backbone_from: runs/sonar/model.onnx
fusion_warmup_steps: 200
scale: 0.125
input_side: 320
crop: [192, 160]
min_score: 0.35
augmentation: {centre_on_object: 0.7, paste: 0.0, drop_sensor: 0.0, misalign: 0.0, thermal_gain: 0.0}
schedule:
  steps: 3000
  batch: 16
  rate: 0.002
  optimizer: muon
  weight_decay: 0.05
  warmup_steps: 50
  average: 0.995
