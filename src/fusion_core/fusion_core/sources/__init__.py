"""Recorded input: folders, videos and bags."""
