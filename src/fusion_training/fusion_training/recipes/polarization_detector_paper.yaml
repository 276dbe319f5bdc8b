# The shipped `paper` detector: yolov5s_attention.yaml cut down to the weight limit and to a CPU.
# Its comparisons are --set attention=false, --set sensors=[s0] and --set sensors=[dolp].
task: detector
architecture: yolov5
scale: 0.25
sensors: [fused]
labels: [person, bicycle, car]
sources:
  - path: msrs_polarization  # fusion-train simulate-polarization msrs --fuse paper --out msrs_polarization
    credit: MSRS visible frames (Tang et al. 2022; no terms stated) with simulated polarization
    zoom: [0.7, 1.4]
crop: [192, 192]
min_score: 0.25
schedule:
  steps: 1500
  batch: 16
  rate: 0.004
  optimizer: muon
  weight_decay: 0.05
  warmup_steps: 100
  average: 0.99
