# The shipped `paper` fusion: mlffusion.yaml cut down to what a CPU can train and run.
task: mlffusion
sources:
  - path: msrs
    credit: MSRS (Tang et al. 2022); no terms stated
scale: 0.25
crops: 6400
crop: 64
tile: 32
schedule:
  steps: 6000
  batch: 16
  rate: 0.001
  optimizer: adam
  warmup_steps: 50
