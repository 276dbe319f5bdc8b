"""Imaging sonars: pings, fans, and joining what they find with what a camera finds."""
