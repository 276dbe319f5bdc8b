"""What real drivers, recorders and disks do."""

import errno
import json
import shutil
import subprocess
import sys
import time
from dataclasses import replace

import cv2
import numpy as np
import pytest
from rosbags.convert import convert

from fusion_core.__main__ import main
from fusion_core.camera import Camera
from fusion_core.frames import Frame, FrameSet
from fusion_core.health.announcer import Announcer
from fusion_core.health.status import Status
from fusion_core.health.stream import StreamWatch
from fusion_core.images.codecs import read_image
from fusion_core.images.palettes import without_palette
from fusion_core.preparation import make_preparer
from fusion_core.rig import Rig
from fusion_core.rig_settings import RigSettings, load_rig
from fusion_core.sensors import FORMS
from fusion_core.simulation.street import shots
from fusion_core.sources.listing import group_images
from fusion_core.sources.records import image_records, write_bag

UAV = load_rig("uav")
PERIOD_NS = 33_333_333


@pytest.fixture(scope="module")
def moving():
    return list(shots(40))


def results(out):
    return [json.loads(line) for line in (out / "results.jsonl").read_text().splitlines()]


@pytest.mark.parametrize("palette", ["INFERNO", "JET", "HOT", "RAINBOW", "TURBO"])
def test_a_palette_is_turned_back_into_levels(shot, palette):
    coloured = cv2.applyColorMap(shot.thermal, getattr(cv2, f"COLORMAP_{palette}"))
    frames = make_preparer(UAV)(FrameSet({"thermal": Frame(coloured)}))
    assert np.percentile(cv2.absdiff(frames.picture("thermal"), shot.thermal), 99) <= 3
    assert without_palette(shot.visible) is shot.visible


def fused_with(moving, thermal_of, visible_of=lambda number: number):
    preparer = make_preparer(UAV)
    frame_sets = (
        {"visible": moving[visible_of(n)].visible, "thermal": moving[thermal_of(n)].thermal} for n in range(len(moving))
    )
    stamped = ({s: Frame(image, (n + 1) * PERIOD_NS) for s, image in pair.items()} for n, pair in enumerate(frame_sets))
    return [len(preparer(FrameSet(frames)).frames) == 2 for frames in stamped]


def test_a_frozen_thermal_picture_is_not_fused_over_a_moving_visible_one(moving):
    assert fused_with(moving, lambda n: 5 if 5 <= n < 35 else n) == [True] * 10 + [False] * 25 + [True] * 5


def test_a_9_hz_camera_that_repeats_its_frames_and_a_still_scene_are_fused(moving):
    assert all(fused_with(moving, lambda n: n // 4 * 4))
    assert all(fused_with(moving, lambda n: 0, lambda n: 0))


def kept(rig, frame_sets):
    preparer = make_preparer(rig)
    for number, images in enumerate(frame_sets, 1):
        frames = preparer(FrameSet({s: Frame(image, number * PERIOD_NS) for s, image in images.items()}))
        yield list(frames.frames), preparer.frozen


@pytest.mark.parametrize("form", [form for forms in FORMS.values() for form in forms if len(form) > 1], ids=str)
def test_any_sensor_that_freezes_on_a_moving_vehicle_is_left_out_until_it_changes(form):
    rig = RigSettings.model_validate({"sensors": dict.fromkeys(form)})
    scene = np.kron(np.random.default_rng(0).integers(20, 230, (12, 16), np.uint8), np.ones((10, 10), np.uint8))
    for stuck in form:
        shifts = ({s: 5 if s == stuck and 5 <= n < 20 else n for s in form} for n in range(22))
        seen = list(kept(rig, ({s: np.roll(scene, 3 * n, 1) for s, n in shift.items()} for shift in shifts)))
        whole, reduced = (list(form), set()), ([s for s in form if s != stuck], {stuck})
        assert seen == [whole] * 10 + [reduced] * 10 + [whole] * 2


def test_a_black_camera_and_a_compressed_still_scene_with_someone_warm_in_it_are_not_frozen(moving):
    shot = moving[0]
    black = ({"visible": 0 * shot.visible, "thermal": np.roll(shot.thermal, 20 * n, 0)} for n in range(20))
    walker = (cv2.circle(shot.thermal.copy(), (100 + 9 * n, 300), 30, 255, -1) for n in range(20))
    for frame_sets in black, ({"visible": shot.visible, "thermal": thermal} for thermal in walker):
        assert list(kept(UAV, frame_sets)) == [(["visible", "thermal"], set())] * 20


def test_a_lone_sensor_that_repeats_is_reported_and_still_used(moving):
    seen = list(kept(load_rig("polarization"), [{"mosaic": moving[0].thermal}] * 50))
    assert (seen[40], seen[49]) == ((["mosaic"], set()), (["mosaic"], {"mosaic"}))


def test_dji_files_pair_in_one_folder_and_never_with_a_neighbour(tmp_path):
    names = ["0001_W", "0001_T", "0001_Z", "0002_W", "0003_T", "20240501101559_0007_T", "20240501101600_0007_V"]
    for name in [*names, "20240502080000_0008_T", "20240503080000_0008_V"]:
        (tmp_path / f"DJI_{name}.JPG").touch()
    groups = {name[4:]: list(files) for name, files in group_images(tmp_path, UAV.sensors).items()}
    assert [name for name, sensors in groups.items() if len(sensors) == 2] == ["0001_W", "20240501101600_0007_V"]
    assert len(groups) == 6


@pytest.mark.parametrize("form", ["mcap", "sqlite3", "ros1", "no metadata"])
def test_a_truncated_bag_gives_what_is_readable_and_says_so(command, street, tmp_path, form):
    bag = tmp_path / "bag"
    command(main, "bag", street, "--out", bag, "--storage", "sqlite3" if form == "sqlite3" else "mcap")
    if form == "ros1":
        convert([bag], bag := tmp_path / "old.bag", "", 9, None, "file", None, None, (), (), (), ())
    file = bag if bag.is_file() else next(bag.glob("bag.*"))
    file.write_bytes(file.read_bytes()[: int(0.7 * file.stat().st_size)])
    if form == "no metadata":
        (bag / "metadata.yaml").unlink()
    code, _, warnings = command(main, "run", "uav", bag, "--out", tmp_path / "out")
    assert (code, "truncated" in warnings) == (0, True), warnings
    assert sum(len(result["sensors"]) == 2 for result in results(tmp_path / "out")) == 8


def whole_files_only(out):
    for result in results(out):
        assert read_image(out / f"fused/{result['name']}.png").size
    return all(read_image(path).size for path in out.glob("*/[!.]*"))


def test_a_killed_run_leaves_whole_files_and_resumes(command, street, tmp_path):
    out, arguments = tmp_path / "out", ["run", "uav", street, "--model", "paper", "--out"]
    with subprocess.Popen([sys.executable, "-m", "fusion_core", *arguments, out]) as process:
        while not (out / "results.jsonl").exists() or not (out / "results.jsonl").stat().st_size:
            assert process.poll() is None
            time.sleep(0.005)
        process.kill()
    first = results(out)
    assert whole_files_only(out)
    assert 0 < len(first) < 12
    with (out / "results.jsonl").open("a") as lines:
        lines.write('{"name": "cut by a power fail')
    assert "other settings" in command(main, *arguments, out, "--resume", "--min-score", "0.9")[2]
    assert command(main, *arguments, out, "--resume")[0] == 0
    assert results(out)[: len(first)] == first
    assert [result["name"] for result in results(out)] == [f"{n:05d}" for n in range(12)]
    tracks = [detection["track"] for result in results(out) for detection in result["detections"]]
    assert len(tracks) == len(set(tracks))
    assert "<b>12</b>frames" in (out / "report.html").read_text()
    assert not list(out.rglob(".*"))


def test_a_full_disk_ends_a_run_with_its_cause_and_no_half_file(command, monkeypatch, street, tmp_path):
    write = type(tmp_path).write_bytes

    def fill_up(path, content):
        write(path, content[: len(content) // 2] if "00007" in path.name else content)
        if "00007" in path.name:
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(type(tmp_path), "write_bytes", fill_up)
        code, _, error = command(main, "run", "uav", street, "--out", tmp_path / "out")
    assert (code, "No space left" in error, len(results(tmp_path / "out"))) == (1, True, 7)
    assert whole_files_only(tmp_path / "out")
    assert not list((tmp_path / "out").rglob(".*"))
    assert command(main, "run", "uav", street, "--out", tmp_path / "out", "--resume")[0] == 0
    assert len(results(tmp_path / "out")) == 12


def test_swapped_folders_are_reported(command, street, tmp_path):
    for sensor, other in (("visible", "thermal"), ("thermal", "visible")):
        shutil.copytree(street / sensor, tmp_path / "in" / other)
    assert "look swapped" in command(main, "run", "uav", tmp_path / "in", "--out", tmp_path / "out")[2]


FAULTS = {
    "No faults found": lambda n, frames: frames,
    "has no thermal/image_raw; its image topics are /visible/image_raw": lambda n, f: {"visible": f["visible"]},
    "leaves its stamps at zero": lambda n, f: f | {"thermal": replace(f["thermal"], stamp_ns=0)},
    "trail visible's by about -600.000 s": lambda n, f: (
        f | {"thermal": replace(f["thermal"], stamp_ns=f["thermal"].stamp_ns + 600 * 10**9)}
    ),
    "visible: frames are lost in transport": lambda n, f: {"thermal": f["thermal"]} if n % 4 == 1 else f,
    "look swapped": lambda n, f: {"visible": f["thermal"], "thermal": f["visible"]},
    "thermal: frozen": lambda n, f: f | {"thermal": replace(f["thermal"], image=np.eye(240, 320, dtype="u1"))},
}


@pytest.mark.parametrize("finding", FAULTS)
def test_the_doctor_names_each_fault_of_a_bag(command, moving, tmp_path, finding):
    records = []
    for number, shot in enumerate(moving):
        time_ns = 10**9 + number * PERIOD_NS
        frames = {sensor: Frame(getattr(shot, sensor)[::2, ::2], time_ns) for sensor in UAV.sensors}
        records += [replace(r, time_ns=time_ns) for r in image_records([FrameSet(FAULTS[finding](number, frames))])]
    write_bag(records, tmp_path / "bag", UAV.topics)
    code, printed, _ = command(main, "doctor", tmp_path / "bag")
    assert finding in printed
    assert code == (finding != "No faults found")
    assert printed.count("fault: ") == code + ("frozen" in finding), printed


def test_jitter_and_a_pause_are_not_taken_for_loss_and_regular_loss_shows_by_camera_info():
    rng, jittery, halved = np.random.default_rng(0), StreamWatch(), StreamWatch()
    for number in range(60):
        jittery.admit(round((number + rng.uniform(-0.4, 0.4) + 90 * (number > 30)) * PERIOD_NS), number / 30, 500)
        halved.info_stamps_ns.append(number * PERIOD_NS)
        if number % 2:
            halved.admit(number * PERIOD_NS, number / 30, 500)
    assert (jittery.lost_share(), halved.lost_share()) == (0, 0.5)


def test_frames_past_the_limit_on_rate_are_refused():
    usual, flood = StreamWatch(), StreamWatch()
    assert all(usual.admit(number, number / 300, 500) for number in range(3000))
    assert sum(flood.admit(number, number / 5000, 500) for number in range(50_000)) == pytest.approx(5250, abs=3)


def test_a_frame_counter_in_frame_id_breaks_no_track(shot):
    rig = Rig(UAV)
    frames = (FrameSet({"thermal": Frame(shot.thermal, n * PERIOD_NS, str(n))}) for n in (1, 2))
    first, second = (rig.process(one).detections.tracks.tolist() for one in frames)
    assert first == second != []


def test_overwrite_never_deletes_what_no_run_wrote(command, street, tmp_path):
    (tmp_path / "fused").mkdir()
    (tmp_path / "fused/mine.png").touch()
    code, _, error = command(main, "run", "uav", street, "--out", tmp_path, "--overwrite")
    assert (code, "never replaced" in error, (tmp_path / "fused/mine.png").exists()) == (1, True, True)


def test_a_run_does_not_resume_under_an_edited_alignment(command, street, tmp_path):
    arguments = "run", "uav", street, "--out", tmp_path / "out", "--alignment", tmp_path / "a.yaml", "--resume"
    for shift, code in ((0, 0), (0, 0), (9, 1)):
        (tmp_path / "a.yaml").write_text(f"homography: [[1, 0, {shift}], [0, 1, 0], [0, 0, 1]]")
        assert command(main, *arguments)[0] == code


def test_dji_videos_pair_and_a_truncated_one_and_unused_images_are_reported(command, moving, street, tmp_path):
    shutil.copytree(street / "visible", tmp_path / "in/100MEDIA")
    for lens, sensor in (("T", "thermal"), ("W", "visible")):
        path = tmp_path / f"in/DJI_20240101120000_0001_{lens}.AVI"
        writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"MJPG"), 30, (640, 480), lens == "W")
        for shot in moving[:12]:
            writer.write(getattr(shot, sensor))
        writer.release()
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    warnings = command(main, "run", "uav", tmp_path / "in", "--out", tmp_path / "out")[2]
    assert results(tmp_path / "out")[0]["sensors"] == ["visible", "thermal"]
    assert "_W.AVI is truncated" in warnings
    assert "12 image(s) in" in warnings


def test_a_change_of_rate_is_not_taken_for_loss():
    watch = StreamWatch()
    for number in [*range(30), *range(30, 70, 2)]:
        watch.admit(number * PERIOD_NS, number / 30, 500)
        watch.info_stamps_ns.append(number * PERIOD_NS)
        assert watch.lost_share() == 0


def test_a_fault_is_announced_once_for_each_time_that_it_happens():
    announce, messages = Announcer(), ["7 bytes", "9 bytes", "live", "8 bytes", *["live"] * 4, "5 bytes"]
    said = [s.message for text in messages for s in announce([Status("thermal", int(text != "live"), text)])]
    assert said == ["7 bytes", "live", "5 bytes"]


def test_a_fault_of_a_part_that_is_only_listed_when_faulty_is_announced_when_it_returns():
    announce, fault = Announcer(), [Status("subscribers", 2, "QoS mismatch")]
    said = [status.message for statuses in (fault, fault, [], [], [], fault) for status in announce(statuses)]
    assert said == ["QoS mismatch", "no fault", "QoS mismatch"]


def test_pairing_that_mostly_fails_is_a_fault(command, moving, tmp_path):
    records = []
    for number in range(1, 26):
        time_ns, late_ns = number * 200_000_000, 90_000_000 * (number % 5 > 0)
        frames = {
            "visible": Frame(moving[number].visible[::8, ::8], time_ns),
            "thermal": Frame(moving[number].thermal[::8, ::8], time_ns + late_ns),
        }
        records += [replace(record, time_ns=time_ns) for record in image_records([FrameSet(frames)])]
    write_bag(records, tmp_path / "bag", UAV.topics)
    assert "few frames pair up" in command(main, "doctor", tmp_path / "bag")[1]


def test_a_camera_info_of_another_shape_is_named(command, shot, tmp_path):
    frame = Frame(shot.visible, PERIOD_NS, camera=Camera.with_field_of_view((1920, 1080), 60))
    info, image = image_records([FrameSet({"visible": frame})])
    wide = next(image_records([FrameSet({"visible": replace(frame, image=np.zeros((1080, 1920), "u1"))})]))
    write_bag([replace(info, cdr=wide.cdr), image], tmp_path / "bag", UAV.topics)
    assert "are 1920x1080 and 640x480" in command(main, "doctor", tmp_path / "bag")[1]
