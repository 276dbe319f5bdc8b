# One object.

int64 NO_TRACK=-1

string label
float64 score

float64[4] box    # left, top, right and bottom, in the source pixels of the sensor named by `frame`
string frame
string[] sensors  # those whose pictures it was found in

int64 track -1       # lasts from frame to frame; NO_TRACK when tracking is off
float64 bearing_rad  # from that sensor's axis, positive to the left; NaN when unknown
float64 range_m      # from that sensor; NaN when unknown
