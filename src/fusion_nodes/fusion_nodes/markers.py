"""What a sonar measured, as rviz markers."""

from typing import Any

from builtin_interfaces.msg import Duration
from geometry_msgs.msg import Point, Vector3
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from fusion_core.frames import FrameSet
from fusion_core.sonar.joining import FROM_SONAR_AXES, directions
from fusion_nodes.conversions import header_of

__all__ = ["MarkerArray", "markers_message"]
_JOINED, _SONAR_ONLY = ColorRGBA(r=0.94, g=0.89, b=0.26, a=0.9), ColorRGBA(r=0.34, g=0.71, b=0.91, a=0.9)


def markers_message(detections: Any, frames: FrameSet) -> Any:
    """A ball and a label for each object, in the sonar's frame. The first marker clears the last ping's."""
    if not (sonar := frames.frames.get("sonar")) or not sonar.fan:
        return None
    header = header_of(sonar)
    markers = [Marker(header=header, action=Marker.DELETEALL)]
    for number, record in enumerate(record for record in detections.records() if "range_m" in record):
        echo = record.get("partner", record)
        x, y, z = (FROM_SONAR_AXES[:3, :3].T @ directions(echo["bearing_rad"]) * echo["range_m"]).tolist()
        size_m, text = (
            (echo["box"][2] - echo["box"][0]) / sonar.fan.px_per_m,
            f"{record['label']} {echo['range_m']:.1f} m",
        )
        for name, kind, scale, lift_m in (
            ("objects", Marker.SPHERE, size_m, 0.0),
            ("labels", Marker.TEXT_VIEW_FACING, sonar.fan.ranges_m[1] / 30, size_m),
        ):
            marker = Marker(header=header, ns=name, id=number, type=kind, lifetime=Duration(sec=2))
            marker.pose.position, marker.scale = Point(x=x + lift_m, y=y, z=z), Vector3(x=scale, y=scale, z=scale)
            marker.color = _JOINED if "partner" in record else _SONAR_ONLY
            marker.text = text if name == "labels" else ""
            markers.append(marker)
    return MarkerArray(markers=markers)
