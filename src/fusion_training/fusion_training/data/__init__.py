"""Data sets: layout, labels, checks and downloads."""
