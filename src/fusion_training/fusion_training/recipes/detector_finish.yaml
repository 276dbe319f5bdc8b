# The default detector's second stage: larger crops, mixed and tilted, at a falling rate.
task: detector
start_from: fast
seed: 1
sensors: [visible, thermal]
labels: [person, bicycle, car]
sources:
  - path: msrs
    weight: 0.27
    zoom: [0.65, 1.7]
    credit: MSRS (Tang et al. 2022), boxes from Lele-3/MSRS-detection-label; no terms stated
  - path: msrs_thermal_only
    weight: 0.38
    zoom: [0.65, 1.7]
    credit: MSRS thermal frames, as above
  - path: hit_uav
    weight: 0.25
    aerial: true
    zoom: [0.8, 1.4]
    credit: HIT-UAV (Suo et al. 2023); CC BY 4.0
  - path: aerial_cars
    weight: 0.1
    aerial: true
    zoom: [0.9, 2.0]
    credit: Aerial cars (Y. Kharuzhy, Minsk OSM community, KIT AIS); CC BY-SA, CC BY
crop: [416, 320]
augmentation:
  centre_on_object: 0.6
  paste: 0.5
  mix: 0.15
  tilt: 0.3
  invent_sensor: 0.5
schedule:
  steps: 3800
  batch: 9
  rate: 0.0005
  optimizer: muon
  weight_decay: 0.05
  warmup_steps: 50
  average: 0.998
