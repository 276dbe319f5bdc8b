"""ONNX models, their metadata and their inputs."""
