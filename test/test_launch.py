"""Through upstream's own `ros2 launch`, which the community wheels do not include."""

import os
import re
import shutil
import signal

import pytest

from fusion_core.__main__ import main

pytest.importorskip("launch_ros", reason="launch_ros is not installed")
pytestmark = pytest.mark.skipif(not shutil.which("ros2"), reason="the ros2 command is not installed")


def launch(graph, rig="uav", **arguments):
    values = [f"{name}:={value}" for name, value in (arguments | {"namespace": graph.namespace}).items()]
    return graph.start(["ros2", "launch", "fusion_nodes", f"{rig}.launch.py", *values])


@pytest.mark.parametrize("composed", ["true", "false"])
def test_a_recording_plays_through_the_launched_rig(graph, street, composed):
    process = launch(
        graph, bag=street, composed=composed, use_sim_time="true", thermal_topic="ir/image", fusion_model="paper"
    )
    graph.connect()
    results = graph.received["fusion/detections"]
    graph.wait_for(lambda: results and len(results[-1].sensors) == 2 and results[-1].detections)
    assert graph.wait_for(lambda: graph.status("fusion: stage"))["model"] == "fusion_paper.onnx"
    assert graph.wait_for(lambda: graph.status("synchronizer: thermal"))["topic"] == f"{graph.namespace}/ir/image"
    os.killpg(process.pid, signal.SIGINT)
    assert process.wait(30) == 0
    assert graph.log.count("finished cleanly") == {"true": 2, "false": 5}[composed]


@pytest.mark.parametrize("composed", ["true", "false"])
@pytest.mark.parametrize("rig", ["polarization", "underwater"])
def test_the_other_rigs_launch(command, graph, tmp_path, rig, composed):
    command(main, "simulate", "--rig", rig, "--frames", 6, "--out", tmp_path / "in")
    config = {"config": tmp_path / "in/rig.yaml"} if rig == "underwater" else {}
    process = launch(graph, rig, bag=tmp_path / "in", composed=composed, **config)
    graph.connect()
    wanted = {"polarization": ["mosaic"], "underwater": ["optical", "sonar"]}[rig]
    results = graph.received["fusion/detections"]
    graph.wait_for(lambda: results and wanted in [list(found.sensors) for found in results[-1].detections])
    os.killpg(process.pid, signal.SIGINT)
    assert process.wait(30) == 0


def test_naming_an_angles_topic_launches_the_four_angle_rig(graph):
    launch(graph, "polarization", angle_45_topic="diagonal")
    assert graph.wait_for(lambda: graph.status("synchronizer: angle_45"))["topic"] == f"{graph.namespace}/diagonal"


def test_a_killed_rig_is_started_again(graph, street):
    launch(graph, bag=street)
    graph.connect()
    os.kill(int(re.search(r"\[rig-1\]: process started with pid \[(\d+)", graph.log)[1]), signal.SIGKILL)
    graph.wait_for(lambda: graph.log.count("[rig-1]: process started") == 2)
    graph.received["fusion/detections"].clear()
    assert graph.wait_for(lambda: graph.received["fusion/detections"])[0].header.frame_id


def test_a_bad_argument_ends_the_launch(graph):
    launch(graph, device="abacus").wait(60)
    assert "device: Input should be" in graph.log
    assert graph.log.count("process started") == 1
