# The polarization rig, on a topic for each polarizer angle.
sensors:
  angle_0: {topic: angle_0/image_raw}
  angle_45: {topic: angle_45/image_raw}
  angle_90: {topic: angle_90/image_raw}
  angle_135: {topic: angle_135/image_raw}

synchronizer:
  max_skew_s: 0.01  # angles from different moments would make movement look polarized
