"""Runtime logic of the sensor fusion rigs, free of ROS and torch."""

import os

# ONNX Runtime reports its start to Microsoft unless this is set before it is imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
