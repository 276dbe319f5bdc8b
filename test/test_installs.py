"""The product as users get it: wheels, a git URL, a colcon install, and `make demo`."""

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


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_both_packages_run_their_main_jobs_outside_the_checkout(sources, street, tmp_path, origin):
    uv, python = [sys.executable, "-m", "uv", "--quiet"], tmp_path / "env/bin/python"
    subprocess.run([*uv, "venv", "--python", sys.executable, tmp_path / "env"], check=True)
    for step in ("init -q", "add .", "-c user.name=test -c user.email=test@localhost commit -qm all"):
        subprocess.run(["git", *step.split()], cwd=sources, check=True)

    def install(package):
        source = f"git+{sources.as_uri()}#subdirectory=src/{package}"
        if origin == "wheel":
            subprocess.run([*uv, "build", sources / "src" / package, "--out-dir", tmp_path], check=True)
            source = next(tmp_path.glob(f"{package}*.whl"))
        pins = ROOT / "requirements/development.txt"
        subprocess.run([*uv, "pip", "install", "--python", python, "--constraint", pins, source], check=True)

    def run(program, *arguments):
        bare = {"PATH": os.defpath, "HOME": str(tmp_path)}
        return subprocess.check_output([python.with_name(program), *arguments], cwd=tmp_path, env=bare, text=True)

    install("fusion_core")  # first alone, so that it has only its own dependencies
    for rig in ("uav", "polarization", "underwater"):
        run("fusion", "simulate", "--rig", rig, "--frames", "1", "--out", rig)
        run("fusion", "run", rig, rig, "--out", f"{rig}_out")
        assert json.loads((tmp_path / f"{rig}_out/results.jsonl").read_text())["detections"]
    assert "12 low_light" in run("fusion", "triage", street / "visible", "--out", "triage.csv")
    install("fusion_training")
    shutil.rmtree(sources)
    shutil.copytree(street, tmp_path / "data/train")
    run("fusion-train", "train", "finetune", "--data", "data", "--out", "run", "--set", "schedule.steps=2")
    assert (
        json.loads(run("fusion-train", "evaluate", street, "--model", "run/model.onnx", "--json"))["both"]["mAP50"]
        > 0.3
    )


def test_a_colcon_install_runs_with_the_sources_gone(graph, sources, shot, tmp_path):
    install = tmp_path / "install"
    build = [sys.executable, "-m", "colcon", "build", "--install-base", install, "--packages-ignore", "fusion_msgs"]
    subprocess.run(build, cwd=sources, check=True)
    shutil.rmtree(sources)
    for path in (*ROOT.glob("launch/*.py"), *ROOT.glob("config/*")):
        assert (install / "fusion_nodes/share/fusion_nodes" / path.relative_to(ROOT)).is_file()
    enter = ["bash", "-c", f'source {install}/local_setup.bash && exec "$@"', "-"]
    where = "from fusion_core.models.catalogue import WEIGHTS; import fusion_training as t; print(WEIGHTS, t.__file__)"
    assert subprocess.check_output([*enter, sys.executable, "-c", where], text=True).count(str(install)) == 2
    graph.start_node([*enter, install / "fusion_nodes/lib/fusion_nodes/rig"])
    graph.add_cameras()
    graph.connect()
    assert graph.detect(visible=shot.visible, thermal=shot.thermal).detections


@pytest.mark.parametrize("rig", ["uav", "polarization", "underwater"])
def test_make_demo(tmp_path, rig):
    command = ["make", "--no-print-directory", "demo", f"RIG={rig}", f"OUT={tmp_path}"]
    printed = subprocess.check_output(command, cwd=ROOT, text=True)
    assert str(tmp_path) in printed.splitlines()[-1]
    assert list(tmp_path.glob("*/annotated/*.jpg"))


def test_the_benchmark_prints_only_json_with_the_ratio():
    result = json.loads(subprocess.check_output([sys.executable, "-m", "fusion_core", "bench", "--json"]))
    assert {"polarization_rig", "stokes", "underwater_rig", "degradation_stage"} <= result["ms"].keys()
    assert result["uav_speedup_over_yolo26n"] == pytest.approx(
        result["ms"]["yolo26n"] / result["ms"]["uav_rig"], rel=0.01
    )
