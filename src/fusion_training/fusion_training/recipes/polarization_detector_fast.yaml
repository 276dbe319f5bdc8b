# The UAV detector, tuned on S0 and DoLP. docs/polarization.md says how the sets and the default model are made.
task: detector
start_from: fast
sensors: [s0, dolp]
labels: [person, bicycle, car]
sources:
  - path: msrs_polarization
    credit: MSRS visible frames (Tang et al. 2022; no terms stated) with simulated polarization
    weight: 0.3
    zoom: [0.5, 1.2]
  - path: streets_polarization
    credit: MSRS and the haze and rain images of the degradation set, model-labelled by DETR, with simulated polarization
    zoom: [0.45, 1.2]
  - path: scenes_polarization  # without these, any large smooth region is a car
    credit: BSDS500 (Arbeláez et al. 2011; non-commercial), model-labelled by DETR, with simulated polarization
    weight: 0.4
    zoom: [0.45, 1.0]
input_side: 640
crop: [384, 288]
min_score: 0.3
augmentation:
  centre_on_object: 0.5
  paste: 0.6
  misalign: 0.0
  drop_sensor: 0.3
  tilt: 0.3
schedule:
  steps: 3200
  batch: 10
  rate: 0.0007
  optimizer: muon
  weight_decay: 0.05
  warmup_steps: 50
  average: 0.998
