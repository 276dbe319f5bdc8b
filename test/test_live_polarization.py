import json
import sys

import numpy as np
import pytest

pytest.importorskip("fusion_msgs", reason="ROS 2 is not installed")

from sensor_msgs.msg import Image

from fusion_core.__main__ import main
from fusion_core.images.codecs import read_image, write_image
from fusion_core.images.messages import decode
from fusion_core.rig_settings import load_rig
from fusion_core.simulation.recording import simulated_frames
from fusion_core.sources.opening import open_source
from fusion_nodes.harness import RIG


@pytest.mark.parametrize(
    ("rig", "composed"), [("polarization", True), ("polarization", False), ("polarization_angles", True)]
)
def test_a_replay_equals_the_offline_run(command, graph, tmp_path, rig, composed):
    settings = load_rig(rig)
    for number, frames in enumerate(simulated_frames(settings.sensor_names, 3)):
        for sensor, image in frames.items():
            write_image(tmp_path / f"in/{sensor}/{number}.png", image)
    command(main, "bag", tmp_path / "in", "--rig", "polarization", "--out", tmp_path / "bag")
    assert command(main, "run", "polarization", tmp_path / "bag", "--out", tmp_path / "out", "--stokes")[0] == 0
    if composed:
        graph.start_node([*RIG, rig])
    for name in () if composed else ("synchronizer", "stokes", "fusion", "detector"):
        graph.start_node([sys.executable, "-c", f"from fusion_nodes.executables import {name}; {name}()"], config=rig)
    graph.add_cameras(settings.sensors)
    for topic in ("image", "s0", "dolp", "aolp", "s0_colour", "dolp_colour", "aolp_colour"):
        graph.listen(f"fusion/{topic}", Image)
    graph.connect()
    graph.wait_for(lambda: all(graph.status(f"{n}: stage").get("message") == "running" for n in ("stokes", "fusion")))

    records = open_source(tmp_path / "bag", settings).records()
    offline = [json.loads(line) for line in (tmp_path / "out/results.jsonl").read_text().splitlines()]
    assert len(offline) == 3
    for expected in offline:
        for _, record in zip(settings.sensors, records, strict=False):
            graph.cameras[record.sensor].publish(record.cdr)
        stamp, stokes = int(expected["name"]), np.load(tmp_path / f"out/stokes/{expected['name']}.npz")
        for quantity in ("s0", "dolp", "aolp"):
            np.testing.assert_array_equal(decode(graph.answer(f"fusion/{quantity}", stamp)), stokes[quantity])
            assert decode(graph.answer(f"fusion/{quantity}_colour", stamp)).shape == (480, 640, 3)
        np.testing.assert_array_equal(
            decode(graph.answer("fusion/image", stamp)), read_image(tmp_path / f"out/fused/{stamp}.png")
        )
        found = graph.answer("fusion/detections", stamp).detections
        assert [list(d.box) for d in found] == [d["box"] for d in expected["detections"]] != []


def test_a_debayered_frame_is_named_once_and_the_rig_lives_on(graph, shot):
    graph.start_node([*RIG, "polarization"])
    graph.add_cameras(["mosaic"])
    graph.connect()
    graph.stream_until(
        lambda: int(graph.status("synchronizer: mosaic").get("dropped_unusable", 0)) > 40, mosaic=shot.visible
    )
    assert graph.log.count("cannot be a polarization mosaic") == 1
    assert list(graph.detect(mosaic=shot.thermal).sensors) == ["mosaic"]
