# The default fusion of S0 and DoLP: the thermal network, trained on.
task: fast_polarization
start_from: fast
sensors: [s0, dolp]
sources:
  - path: polarization
    held_out: [wet_road, snowman, nir_potery, nir_liquid, carlight, "5"]
    credit: polanalyser (R. Maeda; MIT); Lapray et al. 2018; Wen (CC BY-NC), Qiu, Monno et al.; Luo et al. 2024; chenzpstar
schedule:
  steps: 2000
  batch: 8
  rate: 0.005
  optimizer: muon
  warmup_steps: 50
  mixed_precision: false
