"""A live rig names each fault, and lives through it."""

import itertools
import signal
import sys

import numpy as np
import pytest

pytest.importorskip("fusion_msgs", reason="ROS 2 is not installed")

from fusion_msgs.msg import DetectionArray
from rcl_interfaces.srv import DescribeParameters, ListParameters
from rclpy.time import Time
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CameraInfo, Image

from fusion_core.camera import Camera
from fusion_core.frames import Frame
from fusion_core.simulation.street import shots
from fusion_nodes import qos
from fusion_nodes.conversions import camera_info_message
from fusion_nodes.harness import RIG
from live_graph import PERIOD_NS, Graph


@pytest.fixture
def pair(shot):
    return {"visible": shot.visible[::2, ::2], "thermal": shot.thermal[::2, ::2]}


def test_each_fault_of_the_sensors_reaches_the_log(graph, pair):
    graph.start_node()
    graph.add_cameras()
    graph.connect()
    h264 = Image(encoding="h264", data=[0, 0, 1])
    graph.stream_until(
        lambda: int(graph.status("synchronizer: visible").get("dropped_undecodable", 0)) > 40,
        visible=h264,
        thermal=pair["thermal"],
    )
    assert graph.log.count("the encoding 'h264' is not supported") == 1
    graph.stream_until(lambda: "look swapped" in graph.log, visible=pair["thermal"], thermal=pair["visible"])

    for shot in itertools.cycle(shots(20)):
        stamp = graph.send(visible=shot.visible[::2, ::2], thermal=pair["thermal"])
        graph.pause(0.03)
        if graph.status("synchronizer: thermal")["state"] == "frozen":
            break
    assert list(graph.answer("fusion/detections", stamp).sensors) == ["visible"]

    def lose_every_third():
        graph.stamp_ns += PERIOD_NS * (graph.stamp_ns // PERIOD_NS % 3 == 0)
        return "lost in transport" in graph.log

    graph.stream_until(lose_every_third, visible=pair["visible"], thermal=pair["thermal"] // 2)

    def stop_the_stamps():
        graph.stamp_ns = -PERIOD_NS
        return "leaves its stamps at zero" in graph.log

    graph.stream_until(stop_the_stamps, **pair)
    graph.node.create_subscription(DetectionArray, "fusion/detections", print, qos.LATCHED)
    graph.wait_for(lambda: "QoS mismatch on" in graph.log and "tester gets nothing from detector" in graph.log)


@pytest.mark.parametrize("healthy", [True, False])
def test_the_doctor_on_a_live_graph(graph, pair, healthy):
    graph.add_cameras(reliable=False)
    if not healthy:
        graph.node.create_subscription(Image, "visible/image_raw", print, qos.SENSOR_RELIABLE)
    doctor = graph.start_node([sys.executable, "-m", "fusion_nodes.doctor"])
    graph.stream_until(lambda: doctor.poll() is not None, offset_ns=0 if healthy else 600 * 10**9, **pair)
    assert doctor.returncode == (not healthy)
    for finding in ["No faults found"] if healthy else ["set thermal_offset_s", "QoS mismatch on"]:
        assert finding in graph.log


def test_two_rigs_side_by_side(graph, shot, tmp_path):
    with Graph(f"{graph.namespace}_other", tmp_path / "other.log") as other:
        for one in (graph, other):
            one.start_node()
            one.add_cameras()
        for one in (graph, other):
            one.connect()
        assert graph.detect(visible=shot.visible, thermal=shot.thermal).detections
        assert not other.detect(visible=0 * shot.visible, thermal=0 * shot.thermal).detections
        assert len(graph.received["fusion/detections"]) == len(other.received["fusion/detections"]) == 1


def test_a_paused_clock_is_not_blamed_on_the_driver(graph, pair):
    graph.start_node(use_sim_time=True)
    clock = graph.node.create_publisher(Clock, "/clock", 1)
    graph.add_cameras()
    graph.connect()
    clock.publish(Clock(clock=Time(seconds=1).to_msg()))
    graph.detect(**pair)
    graph.wait_for(lambda: graph.status("synchronizer: visible")["message"] == "paused, as /clock is")
    assert list(graph.detect(**pair).sensors) == ["visible", "thermal"]


def test_a_mosaics_camera_info_is_scaled_to_its_cells_and_parameters_are_described(graph):
    mosaic, camera = np.zeros((480, 640), np.uint8), Camera.with_field_of_view((640, 480), 90)
    graph.node.create_publisher(CameraInfo, "mosaic/camera_info", qos.LATCHED).publish(
        camera_info_message(Frame(mosaic), camera)
    )
    graph.start_node([*RIG, "polarization"])
    graph.add_cameras(["mosaic"])
    graph.listen("fusion/camera_info", CameraInfo)
    graph.connect()
    info = graph.answer("fusion/camera_info", graph.send(mosaic=mosaic))
    assert (info.width, info.k[0], info.k[2]) == pytest.approx((320, 160, 159.5))

    for node in ("synchronizer", "detector", "fusion", "stokes"):
        names = graph.call(ListParameters, f"{node}/list_parameters", ListParameters.Request()).result.names
        request = DescribeParameters.Request(names=[n for n in names if not n.startswith(("use_sim", "start_type"))])
        described = graph.call(DescribeParameters, f"{node}/describe_parameters", request).descriptors
        assert [descriptor.name for descriptor in described if not descriptor.description] == []


def test_a_node_without_a_synchronizer_and_a_misspelt_parameter_are_named(graph):
    graph.start_node([sys.executable, "-c", "from fusion_nodes.executables import detector; detector()"])
    graph.wait_for(lambda: "start the synchronizer" in graph.log)
    graph.start_node(min_scor=0.9)
    graph.wait_for(lambda: "did you mean 'min_score'" in graph.log)


def test_an_interrupted_doctor_gives_no_clean_bill(graph):
    doctor = graph.start_node([sys.executable, "-m", "fusion_nodes.doctor"])
    graph.wait_for(lambda: ("doctor", graph.namespace) in graph.node.get_node_names_and_namespaces())
    doctor.send_signal(signal.SIGINT)
    assert (doctor.wait(30), "interrupted" in graph.log) == (1, True)
