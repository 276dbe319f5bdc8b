"""Fixtures for the tests of every package."""

import os
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, settings

from fusion_core.simulation.recording import write_street
from fusion_core.simulation.street import shots
from fusion_core.sources.message_types import typestore

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

if find_spec("fusion_msgs") and find_spec("fusion_nodes"):
    from fusion_nodes.environment import isolate

    isolate()


@pytest.fixture(scope="session")
def data():
    root = Path(os.environ.get("FUSION_DATA", "no such folder"))
    if not root.is_dir():
        pytest.skip("FUSION_DATA does not name the real data")
    return root


@pytest.fixture(scope="session")
def street(tmp_path_factory):
    """A folder of twelve simulated pairs with labels. Tests must not change it."""
    folder = tmp_path_factory.mktemp("street")
    write_street(folder, 12)
    return folder


@pytest.fixture(scope="session")
def shot():
    return next(shots(1))


@pytest.fixture
def command(monkeypatch, capsys):
    """Runs a command line in this process, and gives its exit code and all that it printed."""

    def run(main, *arguments):
        capsys.readouterr()
        monkeypatch.setattr("sys.argv", ["command", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        printed = capsys.readouterr()
        return stop.value.code or 0, printed.out, printed.err

    return run


@pytest.fixture(scope="session")
def ping():
    """Makes a ProjectedSonarImage as drivers write it: a row for each range, and a beam_count of 0."""
    make = {name.rpartition("/")[2]: kind for name, kind in typestore().types.items()}

    def ping(echoes, ranges_m, bearings_rad, stamp_ns=0):
        kind = {"u1": 0, "u2": 2, "f4": 8}[echoes.dtype.str[1:]]
        content = np.frombuffer(echoes.tobytes(), np.uint8)
        return make["ProjectedSonarImage"](
            make["Header"](make["Time"](*divmod(stamp_ns, 10**9)), "sonar"),
            make["PingInfo"](1e6, 1500, np.zeros(0, "f4"), np.zeros(0, "f4")),
            [make["Vector3"](0, -np.sin(bearing), np.cos(bearing)) for bearing in bearings_rad],
            np.asarray(ranges_m, "f4"),
            make["SonarImageData"](echoes.dtype.byteorder == ">", kind, 0, content),
        )

    return ping
