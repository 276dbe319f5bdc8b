import itertools
import os

import pytest

_namespaces = itertools.count()


@pytest.fixture
def graph(tmp_path):
    """A node of the test's own, in a namespace of its own, that can start processes."""
    pytest.importorskip("fusion_msgs", reason="ROS 2 is not installed")
    from live_graph import Graph

    with Graph(f"/test{os.getpid()}_{next(_namespaces)}", tmp_path / "processes.log") as graph:
        yield graph
