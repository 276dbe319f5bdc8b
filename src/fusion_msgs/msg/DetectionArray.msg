# The objects of one synchronized frame, best score first. An empty scene gives an empty array.

std_msgs/Header header  # of the source image
string[] sensors        # those that the detector was given
Detection[] detections
