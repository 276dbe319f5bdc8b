# YOLOv5s with coordinate attention by the published recipe: 100 epochs of 278 frames. It wants a GPU.
task: detector
architecture: yolov5
scale: 0.5
sensors: [fused]
labels: [person, bicycle, car]
sources:
  - path: msrs_polarization  # fusion-train simulate-polarization msrs --fuse paper --out msrs_polarization
    credit: MSRS visible frames (Tang et al. 2022; no terms stated) with simulated polarization
input_side: 640
crop: [640, 640]
augmentation: {mosaic: 1.0, paste: 0.0, centre_on_object: 0.0, blur: 0.0, noise: 0.0}
schedule:
  steps: 1740
  batch: 16
  rate: 0.01
  optimizer: sgd
  momentum: 0.937
  weight_decay: 0.0005
  warmup_steps: 100
  average: 0.99
