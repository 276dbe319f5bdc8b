"""The published polarization fusion, and simulated mosaics to train detectors on."""
