"""The polarization rig: a mosaic, four angles or S0 and DoLP in; Stokes pictures, a fused image and detections out."""

from launch import LaunchDescription

from fusion_nodes.launching import describe_rig

FORMS = {
    "polarization": ["mosaic"],
    "polarization_angles": ["angle_0", "angle_45", "angle_90", "angle_135"],
    "polarization_s0_dolp": ["s0", "dolp"],
}


def generate_launch_description() -> LaunchDescription:
    return describe_rig(FORMS, nodes=["stokes", "fusion", "detector"], models=["fusion", "detector"])
