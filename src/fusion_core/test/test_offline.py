import json
import shutil

import cv2
import numpy as np
import pytest
from rosbags.convert import convert

from fusion_core.__main__ import main
from fusion_core.images.codecs import read_image
from fusion_core.rig_settings import load_rig
from fusion_core.sources.opening import open_source
from fusion_core.sources.records import Record, write_bag

TOPICS = load_rig("uav").topics


@pytest.fixture
def run(command, tmp_path):
    def run(recording, *options, out="out"):
        code, _, warnings = command(main, "run", "uav", recording, "--out", tmp_path / out, *options)
        assert code == 0, warnings
        return [json.loads(line) for line in (tmp_path / out / "results.jsonl").read_text().splitlines()], warnings

    return run


def test_a_folder_gives_pictures_results_and_a_report(run, street, tmp_path):
    results, _ = run(street)
    assert [result["name"] for result in results] == [f"{n:05d}" for n in range(12)]
    assert results[0]["sensors"] == ["visible", "thermal"]
    assert set(results[0]["detections"][0]) == {"label", "score", "box", "frame", "track"}
    assert read_image(tmp_path / "out/fused/00011.png").shape == read_image(tmp_path / "out/annotated/00011.jpg").shape
    assert "annotated/00011.jpg" in (tmp_path / "out/report.html").read_text()


def test_stills_share_no_tracks_and_a_sequence_does(run, street):
    def tracks(results):
        return [{detection["track"] for detection in result["detections"]} for result in results]

    stills, sequence = tracks(run(street)[0]), tracks(run(street, "--sequence", out="sequence")[0])
    assert not stills[0] & stills[1]
    assert len(sequence[0] & sequence[-1]) >= 5


@pytest.mark.parametrize("form", ["mcap", "sqlite3", "ros1", "mcap file"])
def test_a_bag_gives_what_its_folder_gives(command, run, street, tmp_path, form):
    bag = tmp_path / "bag"
    assert command(main, "bag", street, "--out", bag, "--storage", "sqlite3" if form == "sqlite3" else "mcap")[0] == 0
    if form == "ros1":
        convert([bag], tmp_path / "old.bag", "", 9, None, "file", None, None, (), (), (), ())
    bag = {"ros1": tmp_path / "old.bag", "mcap file": bag / "bag.mcap"}.get(form, bag)
    from_bag, from_folder = run(bag)[0], run(street, "--sequence", out="folder")[0]
    assert [r["detections"] for r in from_bag] == [r["detections"] for r in from_folder]
    assert from_bag[3]["name"] == "1100000000"
    np.testing.assert_array_equal(
        *(read_image(tmp_path / p) for p in ("out/fused/1100000000.png", "folder/fused/00003.png"))
    )
    original, played = (open_source(path, load_rig("uav")).records() for path in (street, bag))
    assert {record.cdr for record in played} == {record.cdr for record in original}


def test_a_looped_bag_in_a_namespace_keeps_every_frame(run, street, tmp_path):
    records = list(open_source(street, load_rig("uav")).records())
    looped = [Record(r.sensor, r.kind, r.time_ns + loop * 10**9, r.cdr) for loop in range(2) for r in records]
    write_bag(looped, tmp_path / "bag", {sensor: f"uav1/{topic}" for sensor, topic in TOPICS.items()})
    results, _ = run(tmp_path / "bag")
    assert len({result["name"] for result in results}) == len(list((tmp_path / "out/fused").iterdir())) == 24


def test_a_bag_with_other_topics_lists_them(command, run, street, tmp_path):
    write_bag(open_source(street, load_rig("uav")).records(), tmp_path / "bag", {"visible": "rgb", "thermal": "ir"})
    code, _, error = command(main, "run", "uav", tmp_path / "bag", "--out", tmp_path / "out")
    assert code == 1
    assert "/rgb" in error
    results, _ = run(tmp_path / "bag", "--set", "sensors.visible.topic=/rgb", "--set", "sensors.thermal.topic=/ir")
    assert [result["sensors"] for result in results] == [["visible", "thermal"]] * 12


def test_one_video_for_each_sensor(run, street, tmp_path):
    for sensor in TOPICS:
        writer = cv2.VideoWriter(str(tmp_path / f"{sensor}.avi"), cv2.VideoWriter.fourcc(*"MJPG"), 30, (640, 480))
        for path in sorted((street / sensor).iterdir()):
            writer.write(cv2.imread(str(path)))
        writer.release()
    assert [result["sensors"] for result in run(tmp_path)[0]] == [["visible", "thermal"]] * 12


def test_an_untidy_folder_pairs_by_name_and_reports_the_rest(run, street, tmp_path):
    names = {
        "Visible": ["2.JPG", "10.jpg", "11.jpg", "DJI_0001_W.JPG", "ночь <b>.jpg", "._2.jpg", "Thumbs.db"],
        "THERMAL": ["002.jpeg", "10.jpg", "12.jpg", "DJI_0001_T.JPG", "Ночь <b>.jpg"],
    }
    for folder, files in names.items():
        (tmp_path / "in" / folder).mkdir(parents=True)
        for name in files:
            shutil.copy(street / folder.lower() / "00000.jpg", tmp_path / "in" / folder / name)
    (tmp_path / "in/THERMAL/10.jpg").write_bytes(b"broken")
    results, warnings = run(tmp_path / "in")
    counts = [(result["name"], len(result["sensors"])) for result in results]
    assert counts == [("2", 2), ("10", 1), ("11", 1), ("12", 1), ("DJI_0001_W", 2), ("ночь <b>", 2)]
    assert "11.jpg has no thermal" in warnings
    assert "10.jpg: the data is in no known image format" in warnings
    assert "ночь &lt;b&gt;" in (tmp_path / "out/report.html").read_text()


def test_earlier_results_are_not_overwritten_unasked(command, run, street, tmp_path):
    first, _ = run(street)
    code, _, error = command(main, "run", "uav", street, "--out", tmp_path / "out", "--min-score", "1")
    assert (code, "--overwrite" in error) == (1, True)
    assert json.loads((tmp_path / "out/results.jsonl").read_text().splitlines()[0]) == first[0]
    assert not run(street, "--min-score", "1", "--overwrite")[0][0]["detections"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["uva", "."], "did you mean 'uav'"),
        (["uav", "missing"], "missing does not exist"),
        (["uav", "."], "no subfolder of images or video called visible or thermal"),
        (["uav", ".", "--min-score", "2"], "detector.min_score"),
    ],
)
def test_mistakes_get_one_clear_line(command, monkeypatch, tmp_path, arguments, cause):
    monkeypatch.chdir(tmp_path)
    code, _, error = command(main, "run", *arguments, "--out", "out")
    assert (code, error.count("\n"), cause in error) == (1, 1, True)
    assert not (tmp_path / "out").exists()
