"""Timing the rigs beside their peers, interleaved, so that the ratios hold when times drift."""
