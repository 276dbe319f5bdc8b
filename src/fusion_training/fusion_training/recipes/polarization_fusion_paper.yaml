# The dense fusion of S0 and DoLP, by the published recipe: 30 epochs.
task: dense_fusion
sensors: [s0, dolp]
sources:
  - path: polarization
    held_out: [wet_road, snowman, nir_potery, nir_liquid, carlight, "5"]
    credit: polanalyser (R. Maeda; MIT); Lapray et al. 2018; Wen (CC BY-NC), Qiu, Monno et al.; Luo et al. 2024; chenzpstar
crops: 4352
crop: 32
schedule:
  steps: 1020
  batch: 128
  rate: 0.0001
  optimizer: adam
  decay: constant
