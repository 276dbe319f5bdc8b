# The default UAV detector.
task: detector
sensors: [visible, thermal]
labels: [person, bicycle, car]
sources:
  - path: msrs
    weight: 0.35
    credit: MSRS (Tang et al. 2022), boxes from Lele-3/MSRS-detection-label; no terms stated
  - path: msrs_thermal_only
    weight: 0.33
    credit: MSRS thermal frames, as above
  - path: hit_uav
    weight: 0.27
    aerial: true
    zoom: [0.75, 1.6]
    credit: HIT-UAV (Suo et al. 2023); CC BY 4.0
  - path: aerial_cars
    weight: 0.05
    aerial: true
    zoom: [0.9, 3.5]
    credit: Aerial cars (Y. Kharuzhy, Minsk OSM community, KIT AIS); CC BY-SA, CC BY
schedule:
  steps: 22000
  batch: 16
  rate: 0.002
  optimizer: muon
  weight_decay: 0.05
  warmup_steps: 200
  average: 0.999
  checkpoint_steps: 500
