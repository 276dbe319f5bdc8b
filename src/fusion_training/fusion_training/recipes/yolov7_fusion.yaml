# YOLOv7-Fusion at full width by the published recipe. It wants a GPU, and two single-sensor models of this scale.
task: detector
architecture: yolov7
labels: [fish]
sources:
  - path: deepfish_pairs  # docs/underwater.md makes it
    zoom: [0.7, 1.5]
    credit: >-
      DeepFish (Saleh et al. 2020; CC BY 4.0) and BSDS500 (Arbeláez et al. 2011; non-commercial research and
      education), with synthetic sonar
sensors: [optical, sonar]
start_from: runs/optical/model.onnx
second_backbone_from: runs/sonar/model.onnx
fusion_warmup_steps: 220
scale: 1.0
input_side: 640
crop: [640, 384]
augmentation: {mosaic: 1.0, paste: 0.0, drop_sensor: 0.0, misalign: 0.0, thermal_gain: 0.0}
schedule:
  steps: 2200
  batch: 16
  rate: 0.01
  optimizer: adam
  momentum: 0.937
  weight_decay: 0.0005
  warmup_steps: 100
  average: 0.99
