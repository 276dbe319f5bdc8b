#!/usr/bin/env bash
# Rewrites the pins in requirements/ from the .in files and the packages' setup.cfg.
set -euo pipefail
cd "$(dirname "$0")/.."
compile() { "${UV:-.venv/bin/uv}" pip compile --quiet --no-header --no-annotate "$@"; }
ours=(--no-emit-package fusion-core --no-emit-package fusion-training)
compile --universal --python-version 3.10 "${ours[@]}" requirements/development.in -o requirements/development.txt
compile --universal --python-version 3.10 "${ours[@]}" requirements/runtime.in -c requirements/development.txt -o requirements/runtime.txt
# Only the ROS wheels themselves; what they need from elsewhere is pinned in runtime.txt.
compile --python-version 3.11 --generate-hashes requirements/ros-wheels.in |
  awk '/^[a-z]/ { keep = /^ros-/ } keep' > requirements/ros-wheels.txt
