"""Polarization cameras: from a mosaic or four angles to S0, DoLP and AoLP."""
