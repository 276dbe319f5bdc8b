# Averaged with polarization_detector_fast into the default: the UAV detector, tuned on MSRS's own labels alone.
task: detector
start_from: fast
sensors: [s0, dolp]
labels: [person, bicycle, car]
sources:
  - path: msrs_polarization  # fusion-train simulate-polarization msrs --fuse paper --out msrs_polarization
    credit: MSRS visible frames (Tang et al. 2022; no terms stated) with simulated polarization
    zoom: [0.5, 1.2]
input_side: 640
crop: [480, 384]  # smaller crops teach it that any large smooth region is a car
augmentation:
  centre_on_object: 0.5
  paste: 0.6
  misalign: 0.0
  drop_sensor: 0.3
  tilt: 0.3
schedule:
  steps: 1600
  batch: 7
  rate: 0.0005
  optimizer: muon
  weight_decay: 0.05
  warmup_steps: 50
  average: 0.995
