"""Sifting an archive of images by degradation class."""
