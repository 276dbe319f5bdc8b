"""Detectors: network, samples and scoring."""
