# The underwater rig's default detector for its camera.
task: detector
sensors: [optical]
labels: [fish]
sources:
  - path: deepfish
    zoom: [0.7, 1.7]
    credit: DeepFish (Saleh et al. 2020); CC BY 4.0
input_side: 384
crop: [256, 192]
min_score: 0.45
augmentation:
  centre_on_object: 0.5
  paste: 0.9
  cut_out: 0.85
  murk: 0.5
  occlude: 0.5
  mix: 0.1
  tilt: 0.5
  blur: 0.2
  noise: 0.2
schedule:
  steps: 3000
  batch: 16
  rate: 0.001
  optimizer: muon
  weight_decay: 0.05
  warmup_steps: 100
  average: 0.998
