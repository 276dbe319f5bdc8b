# One sensor's part of a SynchronizedFrame.

string sensor  # visible, thermal, ...
bool present   # false when the sensor has no frame for this moment; the other fields are then empty

# Decoded to grey or BGR, at the sensor's own size and depth, with the sensor's own header.
sensor_msgs/Image image
# All zeros where the camera is not calibrated.
sensor_msgs/CameraInfo camera_info

# The values of `image` that count as black and as white. White is the lower one for a black-hot camera.
float64 black_level
float64 white_level
