# The underwater rig's default detector for a sonar's fan.
task: detector
sensors: [sonar]
labels: [bottle, can, chain, drink_carton, hook, propeller, shampoo_bottle, standing_bottle, tire, valve, wall]
sources:
  - path: sonar_debris
    zoom: [0.7, 1.35]
    credit: Marine Debris FLS (Valdenegro-Toro and Singh); no terms stated
input_side: 480
crop: [256, 256]
augmentation:
  tilt: 0.5
  thermal_gain: 0.15
  noise: 0.2
schedule:
  steps: 2400
  batch: 16
  rate: 0.002
  optimizer: muon
  weight_decay: 0.05
  warmup_steps: 100
  average: 0.995
