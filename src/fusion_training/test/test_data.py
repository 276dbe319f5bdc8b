import json
import shutil
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import cv2
import numpy as np
import pytest

from fusion_core.errors import FusionError
from fusion_core.images.codecs import compress, read_image, write_image
from fusion_training.__main__ import main
from fusion_training.data.classes import read_classes
from fusion_training.data.layout import list_labelled
from fusion_training.data.public import SETS
from fusion_training.runs import load_task

SENSORS, CLASSES = ["visible", "thermal"], ["person", "bicycle", "car"]
VOC = """<annotation><size><width>{}</width><height>100</height></size><object><name>{}</name>
<bndbox><xmin>50</xmin><ymin>10</ymin><xmax>150</xmax><ymax>30</ymax></bndbox></object></annotation>"""
COCO = {
    "images": [{"id": 7, "file_name": "images\\A.png", "width": 200, "height": 100}],
    "categories": [{"id": 1, "name": "car"}],
    "annotations": [{"image_id": 7, "category_id": 1, "bbox": [50, 10, 100, 20]}],
}


def labelled(tmp_path, name, text):
    write_image(tmp_path / "visible/a.png", np.zeros((100, 200), np.uint8))
    (tmp_path / "labels").mkdir()
    (tmp_path / "labels" / name).write_text(text, "utf-8")
    return list_labelled(tmp_path, SENSORS, CLASSES)[0].boxes


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", "2 0.5 0.2 0.5 0.2"),
        ("A.TXT", "\ufeff\r\n2.0\t.5  0.2 0.5 2e-1 \r\n\r\n"),
        ("a.xml", VOC.format(200, "Car")),
        ("a.xml", VOC.format(0, "car")),
        ("instances.json", json.dumps(COCO)),
    ],
)
def test_each_label_form_gives_the_same_box(tmp_path, name, text):
    np.testing.assert_allclose(labelled(tmp_path, name, text), [[2, 0.25, 0.1, 0.75, 0.3]], atol=1e-6)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.txt", "\n2 0,5 0,2 0,5 0,2", "line 2 is not"),
        ("a.txt", "3 0.5 0.2 0.5 0.2", "classes are 0 to 2"),
        ("a.xml", VOC.format(200, "cars"), "did you mean 'car'"),
        ("a.xml", "<annotation>", "no element found"),
        ("a.json", "{}", "'categories' is missing"),
    ],
)
def test_a_bad_label_file_is_named(tmp_path, name, text, cause):
    with pytest.raises(FusionError, match=f"{name}: .*{cause}"):
        labelled(tmp_path, name, text)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("train/labels/classes.txt", "deer\r\nwild boar\r\n\r\n"),
        ("obj.names", "\ufeffdeer\nwild boar"),
        ("data.yaml", "names: {1: wild boar, 0: deer}"),
    ],
)
def test_class_names_are_found_where_tools_leave_them(tmp_path, name, text):
    (tmp_path / "train/labels").mkdir(parents=True)
    (tmp_path / name).write_text(text, "utf-8")
    recipe = load_task("finetune", {"sources.0.aerial": True}, tmp_path).recipe
    assert (recipe.labels, recipe.sources[0].aerial) == (["deer", "wild boar"], True)
    (tmp_path / "classes.txt").write_text("wild boar")
    with pytest.raises(FusionError, match="same order"):
        read_classes(tmp_path)


def test_extracted_pairs_are_aligned_on_the_whole_visible_frame(command, shot, tmp_path):
    write_image(tmp_path / "in/visible/a.png", shot.visible)
    write_image(tmp_path / "in/thermal/a.png", shot.thermal[100:400, 200:600])
    (tmp_path / "a.yaml").write_text("homography: [[1, 0, 200], [0, 1, 100], [0, 0, 1]]")
    arguments = main, "extract", tmp_path / "in", "--out", tmp_path / "out", "--alignment", tmp_path / "a.yaml"
    assert command(*arguments)[0] == 0
    thermal = read_image(tmp_path / "out/thermal/a.png")
    np.testing.assert_array_equal(thermal[130:370, 230:570], shot.thermal[130:370, 230:570])
    assert (thermal.shape, np.ptp(thermal[:, :190])) == ((480, 640), 0)
    assert "exists already" in command(*arguments)[2]


def test_the_check_names_each_fault_and_stops_training(command, street, tmp_path):
    train = shutil.copytree(street, tmp_path / "data/train")
    assert command(main, "check", tmp_path / "data")[0] == 0
    (train / "thermal/00001.jpg").unlink()
    write_image(train / "thermal/00002.jpg", np.zeros((48, 64), np.uint8))
    (train / "labels/00003.txt").write_text("0 320 240 20 50")
    (train / "labels/00004.txt").rename(train / "labels/orphan.txt")
    write_image(
        tmp_path / "data/val/visible/x.jpg", cv2.resize(read_image(train / "visible/00007.jpg"), (320, 240)) // 2
    )
    shutil.copytree(train / "labels", tmp_path / "data/val/labels")

    code, _, report = command(main, "train", "finetune", "--data", tmp_path / "data", "--out", tmp_path / "run")
    assert code == 1
    assert not (tmp_path / "run").exists()
    for fault in (
        "00001.jpg is unpaired",
        "00002.jpg: size mismatch, visible is 640x480, thermal is 64x48",
        "00003.jpg: box 1 is out of range",
        "00004.jpg has no labels",
        "'orphan', which has no image",
        f"x.jpg is a near-duplicate of {train / 'visible/00007.jpg'}",
    ):
        assert fault in report


def test_boxes_follow_their_objects_through_augmentation(tmp_path):
    picture = np.full((480, 640), 40, np.uint8)
    picture[100:160, 420:500] = 250
    for sensor in SENSORS:
        write_image(tmp_path / f"train/{sensor}/a.png", picture)
    (tmp_path / "train/labels").mkdir()
    (tmp_path / "train/labels/a.txt").write_text(f"2 {460 / 640} {130 / 480} {80 / 640} {60 / 480}")
    source = {"path": tmp_path, "aerial": True}
    samples = load_task("finetune", {"sources": [source], "augmentation.drop_sensor": 0}).samples()
    boxes_seen = 0
    for index in range(60):
        planes, boxes = samples[index]
        np.testing.assert_array_equal(planes, samples[index][0])
        for _, left, top, right, bottom in boxes.round().astype(int):
            assert (planes[0, top:bottom, left:right] > 1).mean() > 0.85
            boxes_seen += 1
    assert boxes_seen > 50


def test_download_lays_out_each_set_from_a_local_server(command, monkeypatch, tmp_path):
    png, box = compress(np.zeros((100, 200), np.uint8), ".png"), "2 0.5 0.2 0.5 0.2"
    frames = ("train/{}/00001D", "train/{}/00041N", "test/{}/00004N")
    voc = VOC.format(200, "Car").replace("</annotation>", "<object><name>DontCare</name></object></annotation>")
    flights = ("0_100_30_0_03280", "0_100_60_0_03381")
    files = {
        "MSRS": {f"{frame.format(sensor)}.png": png for frame in frames for sensor in ("vi", "ir")},
        "MSRS-detection-label": {f"fusion/{frame.replace('{}/', '')}.txt": box for frame in frames},
        "HIT-UAV-Infrared-Thermal-Dataset": {f"normal_xml/JPEGImages/{name}.jpg": png for name in flights}
        | {f"normal_xml/Annotations/{name}.xml": voc for name in flights},
        "aerial-cars-dataset": {
            "MOS74.png": png,
            "MOS74.txt": "3 0.5 0.2 0.5 0.2\n4 0.1 0.1 0.1 0.1",
            "other.jpg": png,
        },
        "RoadScene": {"crop_LR_visible/FLIR_1.jpg": png, "cropinfrared/FLIR_1.jpg": png},
        "BSDS500": {f"BSDS500/data/images/{split}/{n}.jpg": png for n, split in enumerate(("train", "test", "val"))},
    }
    for part in (part for public in SETS.values() for part in public.parts):
        path = tmp_path / f"served/{part.repository}/archive/{part.revision}.zip"
        path.parent.mkdir(parents=True, exist_ok=True)
        with zipfile.ZipFile(path, "w") as archive:
            for name, content in files[part.repository.partition("/")[2]].items():
                archive.writestr(f"top/{name}", content)

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path / "served")
    ) as server:
        threading.Thread(target=server.serve_forever).start()
        url = f"http://127.0.0.1:{server.server_port}"
        try:
            failed = command(main, "download", "msrs", "--out", tmp_path / "data", "--server", f"{url}/nowhere")
            assert (failed[0], "404" in failed[2], (tmp_path / "data/msrs").exists()) == (1, True, False)
            assert command(main, "download", "--out", tmp_path / "data", "--server", url)[0] == 0
        finally:
            server.shutdown()

    assert [len(list(tmp_path.glob(f"data/bsds500/{split}/visible/*"))) for split in ("train", "val")] == [2, 1]
    expected = {
        "msrs/train": ["00001D", "00004N"],
        "msrs/val": ["00041N"],
        "msrs_thermal_only/train": ["00001D"],
        "hit_uav/train": [flights[0]],
        "hit_uav/val": [flights[1]],
        "aerial_cars/train": ["MOS74"],
    }
    for split, names in expected.items():
        examples = list_labelled(tmp_path / "data" / split, SENSORS, CLASSES)
        assert [example.name for example in examples] == names
        np.testing.assert_allclose(examples[0].boxes, [[2, 0.25, 0.1, 0.75, 0.3]], atol=1e-6)
    assert (tmp_path / "data/roadscene/val/thermal/FLIR_1.jpg").exists()


def test_the_teacher_boxes_what_a_labelled_frame_has(command, data, tmp_path):
    pytest.importorskip("transformers", reason="Transformers is not installed")
    (tmp_path / "in").mkdir()
    shutil.copy(data / "msrs/train/visible/00115D.jpg", tmp_path / "in")
    code, printed, _ = command(main, "label", tmp_path / "in", "--out", tmp_path / "set/train")
    assert (code, "model-labelled" in printed) == (0, True)
    made, known = (np.loadtxt(s / "train/labels/00115D.txt", ndmin=2) for s in (tmp_path / "set", data / "msrs"))
    assert np.abs(made - known[known[:, 3].argmax()]).max(1).min() < 0.02
    assert "no faults" in command(main, "check", tmp_path / "set")[1]
