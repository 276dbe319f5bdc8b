"""The degradation classifiers: synthetic data, networks and scoring."""
