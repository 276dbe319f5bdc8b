"""Naming what is wrong with the sensors, live or in a bag."""
