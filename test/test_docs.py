import re
from pathlib import Path

import pytest

from fusion_core.rig_settings import load_rig

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize("page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    text = page.read_text()
    assert text.startswith("# ")
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        path = page.parent / target if target else page
        assert path.exists()
        if anchor:
            assert anchor in [title.lower().replace(" ", "-") for title in re.findall(r"#+ (.*)", path.read_text())]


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
