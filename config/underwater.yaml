# The underwater rig: a camera and an imaging sonar. Every key is described in docs/rig-file.md.
sensors:
  optical:
    topic: optical/image_raw
    field_of_view_deg: null  # under water, for a camera that has no camera_info
  sonar:
    topic: sonar/image_raw  # an Image of the fan, or a marine_acoustic_msgs/ProjectedSonarImage

sonar:
  position_m: null  # [forward, to port, up] from the camera; null takes it from TF
  rotation_deg: [0.0, 0.0, 0.0]  # roll, pitch, yaw
  max_range_m: null  # of the far arc of a fan that comes as an Image
  registered: false

synchronizer:
  max_skew_s: 0.06

model: fast
device: auto
