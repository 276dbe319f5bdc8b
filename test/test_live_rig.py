import json
import signal
import sys
from importlib.util import find_spec

import numpy as np
import pytest

pytest.importorskip("fusion_msgs", reason="ROS 2 is not installed")

from fusion_msgs.msg import Degradation, SynchronizedFrame
from sensor_msgs.msg import CameraInfo, CompressedImage, Image

from fusion_core.__main__ import main
from fusion_core.images.codecs import read_image
from fusion_core.images.messages import decode, stamp_ns
from fusion_core.rig import Rig
from fusion_core.rig_settings import load_rig
from fusion_core.sources.opening import open_source
from fusion_nodes.harness import PLAYER


@pytest.fixture
def pair(shot):
    return {"visible": shot.visible, "thermal": shot.thermal}


@pytest.mark.parametrize("composed", [True, False])
def test_a_paced_replay_equals_the_offline_run(command, graph, street, tmp_path, composed):
    command(main, "bag", street, "--out", tmp_path / "bag")
    command(main, "run", "uav", tmp_path / "bag", "--out", tmp_path / "out")
    offline = [json.loads(line) for line in (tmp_path / "out/results.jsonl").read_text().splitlines()]
    if composed:
        graph.start_node()
    for name in () if composed else ("synchronizer", "fusion", "detector", "degradation"):
        graph.start_node([sys.executable, "-c", f"from fusion_nodes.executables import {name}; {name}()"])
    cameras = {s: graph.node.create_publisher(Image, f"{s}/image_raw", 5) for s in ("visible", "thermal")}
    graph.listen("fusion/image", Image)
    graph.wait_for(lambda: all(camera.get_subscription_count() for camera in cameras.values()))
    graph.listen("fusion/degradation", Degradation)
    graph.wait_for(lambda: graph.status("fusion: stage").get("message") == "running")
    graph.connect()

    records = open_source(tmp_path / "bag", load_rig("uav")).records()
    assert len(offline) == 12
    for expected, *both in zip(offline, records, records, strict=True):
        for record in both:
            cameras[record.sensor].publish(record.cdr)
        fused, found = (graph.answer(topic, int(expected["name"])) for topic in ("fusion/image", "fusion/detections"))
        np.testing.assert_array_equal(decode(fused), read_image(tmp_path / f"out/fused/{expected['name']}.png"))
        live = [
            {"label": d.label, "score": d.score, "box": list(d.box), "frame": d.frame, "track": d.track}
            for d in found.detections
        ]
        assert live == expected["detections"] != []
        verdict = graph.answer("fusion/degradation", int(expected["name"]))
        assert verdict.label == expected["degradation"]["label"]
        assert dict(zip(verdict.labels, verdict.scores, strict=True)) == pytest.approx(
            expected["degradation"]["scores"], abs=1e-4
        )
        assert fused.header.frame_id == found.header.frame_id == "visible"


@pytest.mark.parametrize(("reliable", "compressed"), [(False, False), (True, True)])
def test_it_connects_to_what_the_cameras_offer_and_publishes_every_output(graph, shot, reliable, compressed):
    graph.start_node()
    graph.add_cameras(reliable=reliable, compressed=compressed)
    outputs = {"fusion/synchronized": SynchronizedFrame, "fusion/camera_info": CameraInfo}
    for topic in ("fusion/image", "fusion/annotated"):
        outputs |= {topic: Image, f"{topic}/compressed": CompressedImage}
    if find_spec("vision_msgs"):
        from vision_msgs.msg import Classification, Detection2DArray

        outputs |= {"fusion/detections_2d": Detection2DArray, "fusion/classification": Classification}
    for topic, kind in outputs.items():
        graph.listen(topic, kind)
    graph.connect()
    frame = {"visible": shot.visible, "thermal": shot.thermal.astype(np.uint16) * 8 + 29000}
    stamp = graph.send(**frame)
    answers = {topic: graph.answer(topic, stamp) for topic in outputs}
    expected = Rig(load_rig("uav"))(**frame)
    np.testing.assert_array_equal(decode(answers["fusion/image"]), expected.fused)
    np.testing.assert_array_equal(decode(answers["fusion/annotated"]), expected.annotated())
    assert decode(answers["fusion/image/compressed"]).shape == (480, 640, 3)
    assert [part.image.encoding for part in answers["fusion/synchronized"].frames] == ["bgr8", "mono16"]
    graph.wait_for(lambda: graph.status("degradation: class").get("message") == expected.degradation.label)
    if "fusion/classification" in answers:
        assert [r.class_id for r in answers["fusion/classification"].results][::6] == [expected.degradation.label]
    assert len(graph.detect(**{sensor: np.zeros_like(image) for sensor, image in frame.items()}).detections) == 0


def test_frames_flow_on_from_one_sensor_and_pairing_resumes(graph, pair):
    graph.start_node()
    graph.add_cameras()
    graph.connect()
    results = graph.received["fusion/detections"]
    for sensors in (["thermal"], ["visible", "thermal"], ["visible"], ["visible", "thermal"], ["thermal"]):
        graph.stream_until(
            lambda s=sensors: results and list(results[-1].sensors) == s, **{s: pair[s] for s in sensors}
        )
        assert results[-1].header.frame_id == sensors[0]
    graph.stream_until(lambda: graph.status("synchronizer: visible").get("state") == "lost", thermal=pair["thermal"])


def test_a_slow_model_drops_frames_and_does_not_fall_behind(graph, pair):
    graph.start_node(model="paper")
    graph.add_cameras()
    graph.listen("fusion/image", Image)
    graph.connect()
    graph.stream_until(lambda: int(graph.status("fusion: stage")["dropped"]) >= 30, **pair)
    last = graph.send(**pair)
    graph.answer("fusion/detections", last)
    before = len(graph.received["fusion/image"])
    graph.answer("fusion/image", last)
    assert len(graph.received["fusion/image"]) - before <= 3  # one on its way, one in hand, and the newest


def test_settings_and_models_change_while_it_runs(graph, pair):
    graph.start_node()
    graph.add_cameras()
    graph.listen("fusion/image", Image)
    graph.connect()

    def tracks():
        return {d.track: d.label for d in graph.detect(**pair).detections}

    first = tracks()
    assert graph.set("detector", "classes", ["person"]).successful
    assert tracks() == {track: label for track, label in first.items() if label == "person"} != {}
    assert graph.set("detector", "min_score", 1).successful
    assert tracks() == {}
    for node, name, value, cause in [
        ("detector", "min_score", 7.0, "range"),
        ("detector", "classes", ["cars"], "did you mean 'car'"),
        ("fusion", "fusion_model", "missing.onnx", "neither a file nor shipped"),
        ("synchronizer", "policy", "fastest", "'nearest'"),
        ("synchronizer", "visible_topic", "not a topic", "not a valid topic"),
    ]:
        result = graph.set(node, name, value)
        assert (result.successful, cause in result.reason) == (False, True), result.reason
    for model in ("fast", "paper"):
        expected = Rig(load_rig("uav").changed({"model": model}))(**pair).fused
        np.testing.assert_array_equal(decode(graph.answer("fusion/image", graph.send(**pair))), expected)
        assert graph.set("fusion", "fusion_model", "paper").successful


def test_lifecycle_transitions_and_a_clean_end(graph, pair):
    process = graph.start_node()
    graph.add_cameras()
    graph.connect()
    assert not graph.transition("fusion", "configure")
    for node in ("detector", "synchronizer"):
        assert graph.transition(node, "deactivate")
        count = len(graph.received["fusion/detections"])
        graph.send(**pair)
        graph.pause(0.5)
        assert len(graph.received["fusion/detections"]) == count
        assert all(graph.transition(node, label) for label in ("cleanup", "configure", "activate"))
        graph.connect()
        assert graph.detect(**pair).detections
    assert graph.transition("fusion", "shutdown")
    process.send_signal(signal.SIGINT)
    assert process.wait(20) == 0


def test_silence_and_two_clocks_are_explained(graph, pair):
    graph.start_node()
    graph.node.create_publisher(Image, "boson/image", 1)
    graph.wait_for(lambda: "nothing publishes images on" in graph.log)
    assert f"{graph.namespace}/boson/image" in graph.log
    graph.add_cameras()
    graph.connect()
    graph.stream_until(lambda: "set thermal_offset_s" in graph.log, offset_ns=600 * 10**9, **pair)
    assert float(graph.log.partition("about ")[2].split()[0]) == pytest.approx(-600, abs=0.3)
    assert graph.set("synchronizer", "thermal_offset_s", -600).successful
    results = graph.received["fusion/detections"]
    graph.stream_until(lambda: len(results[-1].sensors) == 2, offset_ns=600 * 10**9, **pair)


@pytest.mark.parametrize(("policy", "offset_ns"), [("approximate", 10**7), ("exact", 0)])
def test_message_filters_policies(graph, pair, policy, offset_ns):
    pytest.importorskip("message_filters", reason="message_filters is not installed")
    graph.start_node(policy=policy)
    graph.add_cameras()
    graph.connect()
    graph.send(offset_ns=10**12, **pair)
    assert list(graph.detect(offset_ns=offset_ns, **pair).sensors) == ["visible", "thermal"]
    assert len(graph.received["fusion/detections"]) == 1


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        ({"detector_model": "missing.onnx"}, "neither a file nor shipped"),
        ({"a b=": "["}, "error: "),
        ({"threads": "many"}, "parameter threads"),
        pytest.param(
            {"policy": "exact"},
            "needs ROS's message_filters",
            marks=pytest.mark.skipif(bool(find_spec("message_filters")), reason="message_filters is installed"),
        ),
    ],
)
def test_a_bad_setting_ends_the_start_with_its_cause(graph, parameters, cause):
    assert graph.start_node(**parameters).wait(60) == 2
    assert cause in graph.log


def test_the_player_loops_and_tracks_start_again(graph, street):
    graph.start_node(use_sim_time=True)
    graph.connect()
    graph.start_node(PLAYER, input=street, loop=True, rate_hz=10, use_sim_time=True)
    results = graph.received["fusion/detections"]
    graph.wait_for(lambda: len(results) > 1 and stamp_ns(results[-1]) < stamp_ns(results[-2]))
    before, after = ({d.track for d in result.detections} for result in results[-2:])
    assert max(before) < min(after)


def test_the_live_benchmark_reports_what_came_back(graph, street):
    assert graph.start([sys.executable, "-m", "fusion_nodes.bench", street, "--frames", 5, "--rate", 4]).wait(90) == 0
    result = json.loads(graph.log.splitlines()[-1])
    assert 0 < result["fusion/detections"]["returned"] <= 1
    assert result["fusion/image"]["p50_ms"] > 0
