# The polarization detector, tuned to your mosaics: fusion-train train polarization_finetune --data FOLDER --out RUN
task: detector
start_from: polarization_fast
sensors: [s0, dolp]
labels: [person, bicycle, car]  # FOLDER/classes.txt replaces these
sources:
  - path: data
input_side: 640
crop: [480, 384]
augmentation:
  misalign: 0.0
  drop_sensor: 0.1
schedule:
  steps: 1500
  batch: 8
  rate: 0.001
  optimizer: muon
  weight_decay: 0.05
  warmup_steps: 50
  average: 0.99
