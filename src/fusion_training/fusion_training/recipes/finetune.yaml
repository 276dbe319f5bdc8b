# The shipped detector, tuned to your data and classes: fusion-train train finetune --data FOLDER --out RUN
task: detector
start_from: fast
sensors: [visible, thermal]
labels: [person, bicycle, car]  # FOLDER/classes.txt replaces these
sources:
  - path: data
schedule:
  steps: 1500
  batch: 16
  rate: 0.001
  optimizer: muon
  weight_decay: 0.05
  warmup_steps: 50
  average: 0.99
