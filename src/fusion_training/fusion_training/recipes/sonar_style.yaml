# The style network of the sonar synthesizer.
task: style
sources:
  - path: deepfish
    credit: DeepFish (Saleh et al. 2020); CC BY 4.0
  - path: sonar_debris
    credit: Marine Debris FLS (Valdenegro-Toro and Singh); no terms stated
crop: 96
schedule:
  steps: 1000
  batch: 4
  rate: 0.003
  optimizer: adam
  warmup_steps: 20
