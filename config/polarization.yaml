# The polarization rig, on a camera's raw mosaic. Every key is described in docs/rig-file.md.
sensors:
  mosaic:
    topic: mosaic/image_raw

polarization:
  layout: [[90, 45], [135, 0]]  # Sony's cell; a flip or an odd crop in the driver changes it
  white_level: null  # found for 8, 12 and 16 bits
  colour: auto

model: fast
device: auto
