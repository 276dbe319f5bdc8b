import pytest

from fusion_core.errors import FusionError
from fusion_core.rig_settings import info_topic, load_rig

CLEAN = "sensors:\n  visible: {}\n  thermal: {offset_s: -0.02}\ndetector: {min_score: 0.5}\n"


def load(tmp_path, content):
    path = tmp_path / "rig.yaml"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return load_rig(path)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace(" {}", "").replace("-0.02", "-2e-2").replace("0.5", "'0.5'") + "fusion:\n",
    ],
)
def test_files_as_people_save_them(tmp_path, content):
    assert load(tmp_path, content) == load(tmp_path, CLEAN)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (CLEAN.replace("min_score", "min_scor"), "detector: unknown key 'min_scor'; did you mean 'min_score'"),
        (CLEAN.replace("0.5", "50"), r"detector.min_score: .* less than or equal to 1 \(got 50\)"),
        (CLEAN.replace("thermal", "termal"), "unknown sensor 'termal'; did you mean 'thermal'"),
        (CLEAN + "detector: {}\n", "'detector' is given twice"),
        ("sensors: {thermal: {}, visible: {}}", "list `visible` first"),
        ("sensors: {visible: {topic: a}, thermal: {topic: a}}", "same topic"),
        ("a: &a [1]\nb: [*a, *a]", "aliases"),
        ("[" * 5000, "not valid YAML"),
        ("#" * 2**21, "larger than the limit"),
    ],
    ids=range(9),
)
def test_a_fault_names_the_file_and_the_cause(tmp_path, content, cause):
    with pytest.raises(FusionError, match=f"(?s)rig.yaml.*{cause}"):
        load(tmp_path, content)


def test_paths_are_relative_to_the_file(tmp_path):
    settings = load(tmp_path, CLEAN + "alignment: {file: a.yaml}\nfusion: {model: paper}\n")
    assert (settings.alignment.file, settings.fusion.model) == (str(tmp_path / "a.yaml"), "paper")


def test_camera_info_is_beside_the_image():
    assert [info_topic(t) for t in ("/a/image", "a/image/compressed", "image")] == [
        "/a/camera_info",
        "a/camera_info",
        "camera_info",
    ]
