# The default thermal and visible fusion.
task: fast_fusion
sources:
  - path: msrs
    credit: MSRS (Tang et al. 2022); no terms stated
schedule:
  steps: 5000
  batch: 8
  rate: 0.01
  optimizer: muon
  warmup_steps: 50
  mixed_precision: false  # bfloat16 has fewer levels than an 8-bit image needs
