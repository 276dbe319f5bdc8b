# The UAV rig: a visible and a thermal camera. Copy this file to describe your own.
# Paths are relative to this file. Every key is described in docs/rig-file.md.
sensors:  # the first is the main camera
  visible:
    topic: visible/image_raw
  thermal:
    topic: thermal/image_raw
    offset_s: 0.0  # added to this sensor's stamps before pairing
    black_hot: false

synchronizer:
  policy: nearest
  max_skew_s: 0.05

alignment:
  file: ""  # from `fusion align`; without one, frames of different sizes are aligned from the first pairs

model: fast
device: auto

fusion: {}
detector:
  track: true
degradation:
  period_s: 0.5  # the model looks at one frame in this time
