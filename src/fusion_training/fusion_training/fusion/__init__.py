"""Image fusion: networks, losses, samples and metrics."""
