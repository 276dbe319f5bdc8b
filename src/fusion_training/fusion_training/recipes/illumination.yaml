# MLFFusion's illumination network, by the published recipe: 100 epochs of 6,400 crops.
task: illumination
sources:
  - path: msrs
    credit: MSRS (Tang et al. 2022); no terms stated
images: 50
crops: 6400
crop: 32  # the size of the tiles that it will judge
schedule:
  steps: 5000
  batch: 128
  rate: 0.01
  optimizer: adam
  decay: constant
  average: 0.99
