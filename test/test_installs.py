"""The product as users get it: a wheel, a colcon install, and `make demo`."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.fixture
def sources(tmp_path):
    """A copy to build from and then delete."""
    copy = tmp_path / "sources"
    for name in ("src", "config", "launch"):
        shutil.copytree(
            ROOT / name, copy / name, symlinks=True, ignore=shutil.ignore_patterns("*.egg-info", "__pycache__")
        )
    for name in ("LICENSE", "colcon.meta"):
        shutil.copy(ROOT / name, copy)
    return copy


def test_fusion_runs_from_a_wheel_with_only_its_own_dependencies(sources, street, tmp_path):
    uv, python = [sys.executable, "-m", "uv", "--quiet"], tmp_path / "env/bin/python"
    subprocess.run([*uv, "build", sources / "src/fusion_core", "--out-dir", tmp_path], check=True)
    shutil.rmtree(sources)
    subprocess.run([*uv, "venv", "--python", sys.executable, tmp_path / "env"], check=True)
    wheel, pins = next(tmp_path.glob("*.whl")), ROOT / "requirements/runtime.txt"
    subprocess.run([*uv, "pip", "install", "--python", python, "--constraint", pins, wheel], check=True)
    fusion, bare = python.with_name("fusion"), {"cwd": tmp_path, "env": {"PATH": os.defpath}}
    subprocess.run([fusion, "run", "uav", street, "--out", "out"], check=True, **bare)
    assert json.loads((tmp_path / "out/results.jsonl").read_text().splitlines()[11])["detections"]
    assert (tmp_path / "out/report.html").exists()
    assert "uav_speedup_over_yolo26n" not in json.loads(subprocess.check_output([fusion, "bench", "--json"], **bare))


def test_a_colcon_install_runs_with_the_sources_gone(graph, sources, shot, tmp_path):
    install = tmp_path / "install"
    build = [sys.executable, "-m", "colcon", "build", "--install-base", install, "--packages-ignore", "fusion_msgs"]
    subprocess.run(build, cwd=sources, check=True)
    shutil.rmtree(sources)
    for name in ("launch/uav.launch.py", "config/uav.rviz", "config/uav.yaml", "config/fastdds.xml"):
        assert (install / "fusion_nodes/share/fusion_nodes" / name).is_file()
    enter = ["bash", "-c", f'source {install}/local_setup.bash && exec "$@"', "-"]
    where = "from fusion_core.models.catalogue import WEIGHTS; import fusion_training as t; print(WEIGHTS, t.__file__)"
    assert subprocess.check_output([*enter, sys.executable, "-c", where], text=True).count(str(install)) == 2
    graph.start_node([*enter, install / "fusion_nodes/lib/fusion_nodes/rig"])
    graph.add_cameras()
    graph.connect()
    assert graph.detect(visible=shot.visible, thermal=shot.thermal).detections


def test_make_demo(tmp_path):
    printed = subprocess.check_output(["make", "--no-print-directory", "demo", f"OUT={tmp_path}"], cwd=ROOT, text=True)
    assert str(tmp_path) in printed.splitlines()[-1]
    assert list(tmp_path.glob("*/annotated/*.jpg"))


def test_the_benchmark_prints_only_json_with_the_ratio():
    result = json.loads(subprocess.check_output([sys.executable, "-m", "fusion_core", "bench", "--json"]))
    assert result["uav_speedup_over_yolo26n"] == pytest.approx(
        result["ms"]["yolo26n"] / result["ms"]["uav_rig"], rel=0.01
    )
