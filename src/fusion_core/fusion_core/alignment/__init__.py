"""Bringing the thermal picture onto the visible one."""
