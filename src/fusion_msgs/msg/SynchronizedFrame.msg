# The frames that a rig's sensors took at one moment.

std_msgs/Header header  # of the first frame that is present
SensorFrame[] frames    # one for each sensor of the rig, in the rig's order
float64 skew_s          # between the earliest and the latest frame, after the sensors' offsets
uint32 sequence         # changes when time jumps back; nothing is tracked across a change

# Row by row, from the second sensor's pixels to the first one's. Empty when they share a pixel grid.
float64[] homography
# The lenses that those pixels are undistorted by. K is all zeros for one that is not.
sensor_msgs/CameraInfo source_lens
sensor_msgs/CameraInfo target_lens

string note  # why a sensor that delivered is not present; usually empty
