# The default degradation classifier.
task: degradation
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
label_smoothing: 0.03
schedule:
  steps: 2000
  batch: 18
  rate: 0.0005
  optimizer: muon
  weight_decay: 0.05
  warmup_steps: 50
  average: 0.998
