import re
import subprocess
from pathlib import Path

import pytest
from typer.main import get_command

from fusion_core.__main__ import app as fusion
from fusion_core.rig_settings import load_rig
from fusion_training.__main__ import app as fusion_train
from fusion_training.runs import load_task

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    text = page.read_text()
    assert text.startswith("# ")
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        path = page.parent / target if target else page
        assert path.exists()
        if anchor:
            titles = re.findall(r"#+ (.*)", path.read_text())
            assert anchor in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles]


def test_every_key_of_the_rig_file_is_described():
    def keys(values, prefix=""):
        for key, value in values.items():
            name = prefix + ("SENSOR" if prefix == "sensors." else key)
            yield from keys(value, f"{name}.") if isinstance(value, dict) else [name]

    page = (ROOT / "docs/rig-file.md").read_text()
    assert [key for key in keys(load_rig("uav").model_dump()) if f"| `{key}` |" not in page] == []


def test_the_library_example_runs(capsys):
    exec(re.search(r"```python\n(.*?)```", (ROOT / "docs/offline.md").read_text(), re.S)[1], {})
    assert capsys.readouterr().out.count("(480, 640, 3) [{'label'") == 3


def _blocks(page):
    return re.findall(r"```bash\n(.*?)```", page.read_text(), re.S)


@pytest.mark.parametrize(
    "block",
    [pytest.param(b, id=page.name) for page in PAGES for b in _blocks(page) if b.startswith("fusion simulate")],
)
def test_commands_that_make_their_own_input_run(block, tmp_path):
    subprocess.run(["bash", "-euc", block], cwd=tmp_path, check=True)
    assert all((tmp_path / out).exists() for out in re.findall(r"--out (\S+)", block))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_command_names_real_verbs_options_and_recipes(page):
    programs = {"fusion": get_command(fusion), "fusion-train": get_command(fusion_train)}
    for program, verb, rest in re.findall(r"(?:^|`)(fusion|fusion-train) ([a-z-]+)([^`#\n]*)", page.read_text(), re.M):
        known = {name for parameter in programs[program].commands[verb].params for name in parameter.opts}
        assert set(re.findall(r" (--[a-z-]+)", rest)) <= known, verb
        if verb == "train" and rest:
            assert load_task(rest.split()[0], {}).recipe.schedule.steps
