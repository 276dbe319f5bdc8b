# One sensor's part of a SynchronizedFrame.

string sensor  # visible, thermal, ...
bool present   # false when the sensor has no frame for this moment; the other fields are then empty

# Decoded to grey or BGR, at the sensor's own size and depth, with the sensor's own header.
# A polarization mosaic is never debayered, and a sonar's ping is drawn as a fan.
sensor_msgs/Image image
# All zeros where the camera is not calibrated. For a sonar's fan of known scale, distortion_model is `sonar_fan`:
# K holds pixels a metre and the apex, and D the starboard and port bearings and the least and greatest range.
sensor_msgs/CameraInfo camera_info

# The values of `image` that count as black and as white. White is the lower one for a black-hot camera.
float64 black_level
float64 white_level
