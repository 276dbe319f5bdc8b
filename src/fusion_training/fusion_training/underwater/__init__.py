"""Synthetic sonar for the published sonar and optical detector, and its comparison."""
