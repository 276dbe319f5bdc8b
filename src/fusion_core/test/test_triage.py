import csv
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest

from fusion_core.__main__ import main
from fusion_core.images.codecs import read_image, write_image
from fusion_core.stages.degradation import LABELS
from fusion_core.triage import workers

NAMES = ["=cmd().png", "a/2.PNG", "a/10.png", 'a/b c/ночь, "1".png', "z/-1.png"]


@pytest.fixture
def archive(tmp_path, shot):
    for name in NAMES:
        write_image(tmp_path / "archive" / name.lower(), shot.visible[::2, ::2] // 4)
        (tmp_path / "archive" / name.lower()).rename(tmp_path / "archive" / name)
    (tmp_path / "archive/a/broken.jpg").write_bytes(b"no image")
    (tmp_path / "archive/a/notes.txt").write_text("not listed")
    (tmp_path / "archive/a/loop").symlink_to(tmp_path / "archive")
    return tmp_path / "archive"


def read(path):
    with path.open(newline="", encoding="utf-8") as stream:
        return list(csv.reader(stream))


def contents(folder):
    files = (os.path.join(top, name) for top, _, names in os.walk(folder) for name in names)  # noqa: PTH118
    return {path: (os.lstat(path).st_mtime_ns, os.lstat(path).st_size) for path in files}


def test_every_image_gets_a_row_and_no_original_changes(command, archive, tmp_path):
    before = contents(archive)
    assert command(main, "triage", archive, "--out", tmp_path / "t.csv", "--link", tmp_path / "classes")[0] == 0
    header, *rows = read(tmp_path / "t.csv")
    assert header == ["path", "label", *LABELS]
    assert [row[0] for row in rows] == ["./=cmd().png", *NAMES[1:3], "a/broken.jpg", *NAMES[3:]]
    assert rows.pop(3)[1] == "unreadable: the data is in no known image format"
    assert {row[1] for row in rows} == {"low_light"}
    np.testing.assert_allclose(np.array([row[2:] for row in rows], float).sum(1), 1, atol=1e-3)
    assert [(tmp_path / "classes/low_light" / name).resolve() for name in NAMES] == [archive / name for name in NAMES]
    assert read_image(tmp_path / "t_sheet.jpg").shape[1] > 5 * 280
    assert contents(archive) == before


def test_an_interrupted_run_resumes_and_redoes_only_what_is_missing(command, archive, monkeypatch):
    out, arguments = archive / "t.csv", ("triage", archive, "--out", archive / "t.csv", "--link", archive / "classes")
    command(main, *arguments)
    whole, opened = out.read_bytes(), []
    out.write_bytes(whole[: whole.index(b"a/10.png") + 30])
    monkeypatch.setattr(workers, "read_image", lambda path: opened.append(path.name) or read_image(path))
    assert command(main, *arguments)[0] == 0
    assert out.read_bytes() == whole
    assert sorted(opened) == ["-1.png", "10.png", "broken.jpg", 'ночь, "1".png']


def test_another_archive_does_not_resume_or_replace_a_table(command, archive, tmp_path):
    command(main, "triage", archive / "z", "--out", tmp_path / "t.csv")
    code, _, error = command(main, "triage", archive / "a/b c", "--out", tmp_path / "t.csv")
    assert (code, "--overwrite" in error, read(tmp_path / "t.csv")[1][0]) == (1, True, "./-1.png")
    assert "holds other files" in command(main, "triage", archive, "--out", tmp_path / "u.csv", "--link", archive)[2]


def test_a_local_ray_cluster_gives_the_same_table(command, archive, tmp_path):
    """In a network namespace of its own, because a starting cluster calls cloud providers' metadata services."""
    pytest.importorskip("ray", reason="Ray is not installed")
    sealed = ["unshare", "--map-root-user", "--net", sys.executable, "-c"]
    if not shutil.which("unshare") or subprocess.run([*sealed, ""]).returncode:
        pytest.skip("network namespaces are not available")
    script = """if True:
        import fcntl, socket, struct, subprocess, sys, ray
        fcntl.ioctl(socket.socket(), 0x8914, struct.pack("16sH22x", b"lo", 1))  # SIOCSIFFLAGS: loopback up
        cluster = ray.init("local", num_cpus=2, include_dashboard=False, object_store_memory=100 << 20)
        address = cluster.address_info["gcs_address"]
        sys.exit(subprocess.call([sys.executable, "-m", "fusion_core", "triage", *sys.argv[1:], "--ray", address]))
    """
    alone = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
    subprocess.run([*sealed, script, archive, "--out", tmp_path / "ray.csv"], check=True, env=os.environ | alone)
    command(main, "triage", archive, "--out", tmp_path / "local.csv")
    assert read(tmp_path / "ray.csv") == read(tmp_path / "local.csv")


def test_a_file_that_took_anothers_place_is_judged_again_and_old_links_go(command, archive, shot, tmp_path):
    write_image(archive / "y/-1.png", np.full_like(shot.visible, 200))
    arguments = "triage", archive, "--out", tmp_path / "t.csv", "--link", tmp_path / "classes"
    command(main, *arguments)
    before = {row[0]: row[1:] for row in read(tmp_path / "t.csv")}
    (archive / "z").rename(archive / "x")
    (archive / "y").rename(archive / "z")
    command(main, *arguments)
    assert {row[0]: row[1:] for row in read(tmp_path / "t.csv")}["z/-1.png"] == before["y/-1.png"] != before["z/-1.png"]
    assert all(link.exists() for link in (tmp_path / "classes").rglob("*.png"))


def test_thermal_files_in_an_archive_get_no_class(command, shot, tmp_path):
    grey = shot.visible[::2, ::2, 1]
    thermal = {"counts.tiff": grey + np.uint16(21000), "degrees.tiff": grey / np.float32(8) - 5, "DJI_01_T.jpg": grey}
    photographs = {"deep.png": grey * np.uint16(257), "float.tiff": grey / np.float32(255), "DJI_01_W.jpg": grey}
    for name, image in (thermal | photographs).items():
        write_image(tmp_path / "archive" / name, image)
    command(main, "triage", tmp_path / "archive", "--out", tmp_path / "t.csv")
    labels = {row[0]: row[1] for row in read(tmp_path / "t.csv")[1:]}
    assert {name for name, label in labels.items() if "looks thermal" in label} == thermal.keys()
    assert {name for name, label in labels.items() if label in LABELS} == photographs.keys()
