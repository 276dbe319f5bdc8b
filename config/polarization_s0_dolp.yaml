# The polarization rig, on a driver's own S0 and DoLP topics.
sensors:
  s0: {topic: s0/image_raw}
  dolp: {topic: dolp/image_raw}

synchronizer:
  max_skew_s: 0.01
