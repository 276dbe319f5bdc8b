# MLFFusion by the published recipe, at PIAFusion's widths: 60 epochs of 6,400 crops. It wants a GPU.
task: mlffusion
sources:
  - path: msrs
    credit: MSRS (Tang et al. 2022); no terms stated
scale: 1.0
crops: 6400
crop: 64
tile: 32
schedule:
  steps: 3000
  batch: 128
  rate: 0.001
  optimizer: adam
  decay: constant
