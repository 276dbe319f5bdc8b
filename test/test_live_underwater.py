from importlib import import_module

import numpy as np
import pytest

pytest.importorskip("fusion_msgs", reason="ROS 2 is not installed")

from rclpy.serialization import deserialize_message, serialize_message
from sensor_msgs.msg import CameraInfo, Image
from visualization_msgs.msg import Marker, MarkerArray

from fusion_core.camera import Camera
from fusion_core.frames import Frame, FrameSet
from fusion_core.images.messages import stamp_ns
from fusion_core.rig_settings import load_rig
from fusion_core.simulation import harbour
from fusion_core.sonar.ping import PING
from fusion_core.sources.message_types import TF, typestore
from fusion_core.sources.records import Record, image_records, write_bag
from fusion_nodes import qos
from fusion_nodes.conversions import camera_info_message
from fusion_nodes.harness import PLAYER, RIG

CAMERA = Camera.with_field_of_view(harbour.SIZE, harbour.FIELD_OF_VIEW_DEG)
PERIOD_NS = 33_333_333


def fish(message):
    return next((found for found in message.detections if found.label == "fish"), None)


def test_a_30_hz_camera_that_goes_dark_with_a_10_hz_sonar(graph, ping, tmp_path):
    """The camera works, then shows black, then stops. The bag holds pings, whose package may not be installed."""
    records, dives = [], list(harbour.dives(72))
    for number, dive in enumerate(dives):
        time_ns = 10**9 + number * PERIOD_NS
        if number < 43:
            records += image_records(
                [FrameSet({"optical": Frame(dive.optical * (number < 24), time_ns, "eye", CAMERA)})]
            )
        if number % 3 == 0:
            message = ping(dive.echoes, harbour.RANGES_M, harbour.BEARINGS_RAD, time_ns)
            records.append(Record("sonar", PING, time_ns, typestore().serialize_cdr(message, PING)))
    write_bag(records, tmp_path / "bag", load_rig("underwater").topics)
    graph.start_node([*RIG, "underwater"], position_m="[0.0, -0.1, 0.0]", max_wait_s=1.0)
    graph.listen("fusion/markers", MarkerArray)
    graph.listen("fusion/annotated", Image)
    graph.connect()
    graph.start_node(PLAYER, config="underwater", input=tmp_path / "bag", speed=0.5)
    graph.answer("fusion/detections", 10**9 + 69 * PERIOD_NS)

    results = {(stamp_ns(m) - 10**9) // PERIOD_NS: m for m in graph.received["fusion/detections"]}
    assert set(results) <= set(range(0, 72, 3))
    lit, dark, gone = ([n for n in results if low <= n < high] for low, high in ((6, 24), (24, 43), (43, 72)))
    assert lit
    assert dark
    for number in lit:
        assert list(fish(results[number]).sensors) == ["optical", "sonar"]
        assert fish(results[number]).range_m == pytest.approx(np.hypot(*dives[number].fish_m), abs=0.05)
    for number in dark + gone:
        assert {(found.frame, *found.sensors) for found in results[number].detections} == {("sonar", "sonar")}
        assert list(results[number].sensors) == ["optical", "sonar"][number in gone :]
    tyre = next(m for m in graph.received["fusion/markers"][0].markers if m.text.startswith("tire"))
    assert (tyre.header.frame_id, tyre.type) == ("sonar", Marker.TEXT_VIEW_FACING)
    assert (tyre.pose.position.z, tyre.pose.position.y) == pytest.approx((2.7, 0.42), abs=0.05)
    assert graph.received["fusion/annotated"][1].width > harbour.SIZE[0]


def test_missing_geometry_is_named_and_a_latched_camera_info_and_parameters_supply_it(graph):
    dive = next(harbour.dives(1))
    frames = {"optical": dive.optical, "sonar": dive.sonar}
    graph.node.create_publisher(CameraInfo, "optical/camera_info", qos.LATCHED).publish(
        camera_info_message(Frame(dive.optical), CAMERA)
    )
    graph.start_node([*RIG, "underwater"], min_range_m=0.7, max_range_m=3.2)
    graph.add_cameras(frames)
    graph.connect()
    graph.stream_until(lambda: "for want of the mounting" in graph.log, **frames)
    assert np.isnan(fish(graph.detect(**frames)).range_m)
    assert graph.set("detector", "position_m", [0.0, -0.1, 0.0]).successful
    assert fish(graph.detect(**frames)).range_m == pytest.approx(np.hypot(*dive.fish_m), abs=0.05)


def test_live_pings_and_a_mounting_from_tf(graph, ping):
    for package in ("marine_acoustic_msgs", "tf2_msgs"):
        pytest.importorskip(package, reason=f"{package} is not installed")
    from geometry_msgs.msg import Quaternion, TransformStamped
    from tf2_msgs.msg import TFMessage

    kind, dive = import_module("marine_acoustic_msgs.msg").ProjectedSonarImage, next(harbour.dives(1))
    cdr = typestore().serialize_cdr(ping(dive.echoes, harbour.RANGES_M, harbour.BEARINGS_RAD), PING)
    link = TransformStamped(child_frame_id="sonar")
    link.header.frame_id, link.transform.translation.x = "optical", 0.1
    link.transform.rotation = Quaternion(x=0.0, y=0.0, z=-0.7071, w=0.7071)
    graph.node.create_publisher(TFMessage, "/tf_static", qos.LATCHED).publish(TFMessage(transforms=[link]))
    graph.start_node([*RIG, "underwater"], optical_field_of_view_deg=harbour.FIELD_OF_VIEW_DEG)
    graph.add_cameras(["optical"])
    graph.cameras["sonar"] = graph.node.create_publisher(kind, "sonar/image_raw", qos.SENSOR_BEST_EFFORT)
    graph.connect()
    found = fish(graph.detect(optical=dive.optical, sonar=deserialize_message(bytes(cdr), kind)))
    assert found.range_m == pytest.approx(np.hypot(*dive.fish_m), abs=0.05)


def test_the_player_plays_a_bags_tf(graph, tmp_path):
    messages = pytest.importorskip("tf2_msgs.msg", reason="tf2_msgs is not installed")
    cdr, heard = serialize_message(messages.TFMessage()), []
    frames = FrameSet({"optical": Frame(np.zeros((8, 8), np.uint8), 2)})
    records = [Record("tf_static", TF, 1, cdr), *image_records([frames])]
    write_bag(records, tmp_path / "bag", load_rig("underwater").topics)
    graph.start_node(PLAYER, config="underwater", input=tmp_path / "bag", wait_s=0.0, loop=True)
    graph.node.create_subscription(messages.TFMessage, "/tf_static", heard.append, qos.LATCHED)
    assert graph.wait_for(lambda: heard)[0] == messages.TFMessage()


def test_the_paper_model_does_not_start_on_unregistered_sonar(graph):
    assert graph.start_node([*RIG, "underwater"], model="paper").wait(60) == 2
    assert "set sonar.registered" in graph.log
