"""Training, evaluation and export of the rigs' models, free of ROS."""

import os

import fusion_core.images.codecs  # noqa: F401 (must come before ONNX Runtime and Ultralytics)

# These libraries read their switches on import. Offline, Ultralytics sends no usage reports and installs nothing.
os.environ["YOLO_OFFLINE"] = "true"
os.environ["YOLO_AUTOINSTALL"] = "false"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
