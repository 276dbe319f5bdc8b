# The multi-kernel dense network by its published recipe, at a width that a CPU can train.
# --set kernels=[3,5] gives an ablation, and --set architecture=resnet18 the comparison.
task: degradation
architecture: dense
kernels: [3, 5, 7]
input_side: 128
sources:
  - path: degradation
    credit: A public weather set; Wei et al. 2019; DICM, LIME; Köhler et al. 2012; research use or no terms stated
  - path: msrs
    weight: 0.5
    credit: MSRS (Tang et al. 2022); no terms stated
  - path: aerial_cars
    weight: 0.2
    credit: Aerial cars (Y. Kharuzhy, Minsk OSM community, KIT AIS); CC BY-SA, CC BY
  - path: bsds500
    credit: BSDS500 (Arbeláez et al. 2011); non-commercial research and education
images: [800, 200]
schedule:
  steps: 1800
  batch: 16
  rate: 0.002
  optimizer: adam
  warmup_steps: 50
  checkpoint_steps: 300  # one epoch
