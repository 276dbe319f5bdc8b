# What is wrong with the main camera's picture, if anything.

std_msgs/Header header  # of the source image
string label            # steady over time, so it may lag behind the highest score
string[] labels         # clear, haze, rain_streaks, raindrops, low_light, blur
float64[] scores        # the chance of each of `labels`; they sum to 1
