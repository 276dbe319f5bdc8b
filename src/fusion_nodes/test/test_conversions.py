import math

import numpy as np
import pytest

pytest.importorskip("fusion_msgs", reason="ROS 2 is not installed")

from fusion_msgs.msg import Degradation, Detection, DetectionArray, SensorFrame, SynchronizedFrame
from rclpy.serialization import deserialize_message, serialize_message

from fusion_core.alignment.warp import Warp
from fusion_core.camera import Camera
from fusion_core.detections import Detections
from fusion_core.frames import Frame, FrameSet
from fusion_core.images.messages import decode
from fusion_nodes import conversions

SOURCE = FrameSet({"visible": Frame(np.zeros((1, 1)), 5_000_000_007, "eye")})
HEADER = conversions.header_of(SOURCE.main)
FOUND = Detections(
    np.array([[1.0, 2, 5, 10]]), np.array([0.5]), np.array([1]), ("a", "b"), "visible", ("visible",), np.array([3])
)


def over_the_wire(message):
    return deserialize_message(serialize_message(message), type(message))


def test_a_synchronized_frame_gives_the_same_pictures_in_another_process(shot):
    camera = Camera((320, 240), (300.0, 0, 160, 0, 300, 120, 0, 0, 1), (-0.2, 0.05, 0, 0, 0))
    thermal = Frame(shot.thermal[::2, ::2].astype(np.uint16) * 9, 8, "ir", camera, (2000.0, 100.0))
    warp = Warp((2.0, 0, 3, 0, 2, 1, 0, 0, 1), (320, 240), (640, 480), camera)
    sent = FrameSet({"visible": Frame(shot.visible, 7, "eye", None, (0, 255)), "thermal": thermal}, "", 4, 0.01, warp)
    received = conversions.frames_from_message(over_the_wire(conversions.frames_message(sent, sent.frames)))
    assert (received.warp, received.sequence, received.main.stamp_ns, received.main.frame_id) == (warp, 4, 7, "eye")
    for sensor in sent.frames:
        np.testing.assert_array_equal(received.picture(sensor), sent.picture(sensor))


def test_an_absent_sensor_is_marked(shot):
    message = conversions.frames_message(
        FrameSet({"thermal": Frame(shot.thermal, window=(0, 255))}), ["visible", "thermal"]
    )
    assert [(part.sensor, part.present) for part in message.frames] == [("visible", False), ("thermal", True)]


def test_detections():
    message = over_the_wire(conversions.detections_message(FOUND, SOURCE))
    (one,) = message.detections
    assert (message.header, one.label, one.score, list(one.box), one.track) == (HEADER, "b", 0.5, [1, 2, 5, 10], 3)
    assert math.isnan(one.bearing_rad)
    assert math.isnan(one.range_m)


def test_detections_as_vision_msgs():
    pytest.importorskip("vision_msgs", reason="vision_msgs is not installed")
    from fusion_nodes.vision_conversions import detections_2d_message

    (one,) = over_the_wire(detections_2d_message(FOUND, SOURCE)).detections
    assert (one.bbox.center.position.x, one.bbox.center.position.y, one.bbox.size_x, one.bbox.size_y) == (3, 6, 4, 8)
    assert (one.header, one.id, one.results[0].hypothesis.class_id) == (HEADER, "3", "b")


@pytest.mark.parametrize("encoding", ["bgr8", "rgb8", "bgra8", "mono8", "mono16", "32FC1"])
def test_cv_bridge_and_we_read_each_others_images(shot, encoding):
    bridge = pytest.importorskip("cv_bridge", reason="cv_bridge is not installed", exc_type=ImportError).CvBridge()
    try:
        bridge.cv2_to_imgmsg(shot.visible, "bgr8")
    except (ImportError, KeyError, AttributeError):
        pytest.skip("cv_bridge was built against another NumPy or OpenCV than these")
    grey = {"mono8": shot.thermal, "mono16": shot.thermal.astype("u2") * 200, "32FC1": shot.thermal.astype("f4") / 3}
    ours = grey.get(encoding, shot.visible)
    theirs = {"rgb8": ours[..., ::-1].copy(), "bgra8": np.dstack([shot.visible, shot.thermal])}.get(encoding, ours)
    np.testing.assert_array_equal(decode(over_the_wire(bridge.cv2_to_imgmsg(theirs, encoding))), ours)
    np.testing.assert_array_equal(bridge.imgmsg_to_cv2(over_the_wire(conversions.image_message(ours, HEADER))), ours)


def test_messages_recorded_by_the_first_release_still_open():
    """A field added to or moved in a released message would fail here."""
    fields = {
        kind.__name__: list(kind.get_fields_and_field_types())
        for kind in (Detection, DetectionArray, SensorFrame, SynchronizedFrame, Degradation)
    }
    assert fields == {
        "Detection": ["label", "score", "box", "frame", "sensors", "track", "bearing_rad", "range_m"],
        "DetectionArray": ["header", "sensors", "detections"],
        "SensorFrame": ["sensor", "present", "image", "camera_info", "black_level", "white_level"],
        "SynchronizedFrame": [
            "header",
            "frames",
            "skew_s",
            "sequence",
            "homography",
            "source_lens",
            "target_lens",
            "note",
        ],
        "Degradation": ["header", "label", "labels", "scores"],
    }
