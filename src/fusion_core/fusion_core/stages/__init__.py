"""Stages: typed settings in, frames in, a result out."""
