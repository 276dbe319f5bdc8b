#!/usr/bin/env bash
# Makes .venv and builds the ROS packages. Safe to repeat: each step runs only when its inputs have changed.
#   scripts/setup.sh runtime       what a vehicle needs; no torch
#   scripts/setup.sh development   also training, lint and tests
set -euo pipefail
cd "$(dirname "$0")/.."
level=$1
python=${PYTHON:-python3}
venv=$PWD/.venv

# A sourced ROS 2 comes first, then the community wheels, then none. FUSION_ROS=none asks for the last.
ros=${FUSION_ROS:-}
IFS=: read -ra prefixes <<< "${AMENT_PREFIX_PATH:-}"
for prefix in "${prefixes[@]}"; do
  if [[ -z $ros && ! -e $prefix/pyvenv.cfg && -e $prefix/share/ament_index/resource_index/packages/rclpy ]]; then
    ros=$prefix
  fi
done
before=$(cat "$venv/ros" 2> /dev/null || true)
if [[ -z $ros && $before == /* ]]; then
  echo "This checkout was set up on the ROS 2 in $before. Source that first, or run 'make clean'." >&2
  exit 1
fi
if [[ -z $ros && $(uname -sm) != "Linux x86_64" ]]; then
  echo "No ROS 2 is sourced, and its wheels are for x86-64 Linux only."
  ros=none
fi
headers='import os, sys, sysconfig; sys.exit(not os.path.exists(sysconfig.get_path("include") + "/Python.h"))'
if [[ -z $ros ]] && ! { hash cmake c++ && "$python" -c "$headers"; } 2> /dev/null; then
  echo "Building the ROS 2 messages needs cmake, a C++ compiler and Python's headers (apt: cmake g++ python3-dev)."
  ros=none
fi
ros=${ros:-wheels}

if [[ $before != "$ros" ]]; then
  python=$("$python" -c 'import os, sys; print(os.path.realpath(sys.executable))')
  rm -rf "$venv" build install
  if [[ $ros == /* ]]; then "$python" -m venv --system-site-packages "$venv"; else "$python" -m venv "$venv"; fi
  "$venv/bin/python" -m pip install --quiet uv==0.14.0
  echo "$ros" > "$venv/ros"
fi

install() { "$venv/bin/uv" pip install --quiet --python "$venv/bin/python" "$@"; }

# step NAME FILE...: runs the function NAME unless it has already succeeded on these files.
step() {
  local sum
  sum=$(cat "${@:2}" | cksum)
  [[ $(cat "$venv/$1.done" 2> /dev/null) == "$sum" ]] && return
  echo "Setting up: $1"
  "$1"
  echo "$sum" > "$venv/$1.done"
}

runtime() {
  install --compile-bytecode -r requirements/runtime.txt
  install --no-deps -e src/fusion_core
}

development() {
  install -r requirements/development.txt
  install --no-deps -e src/fusion_training
}

ros_wheels() {
  install --no-deps --require-hashes -r requirements/ros-wheels.txt
  "$venv/bin/python" scripts/repair_ros_wheels.py
}

workspace() {
  set +u
  source setup.bash
  set -u
  python -m colcon build --symlink-install --base-paths src --packages-ignore fusion_core fusion_training
}

step runtime requirements/runtime.txt src/fusion_core/setup.cfg
if [[ $level == development ]]; then
  step development requirements/development.txt src/fusion_training/setup.cfg
fi
if [[ $ros == none ]]; then
  echo "Set up without ROS 2: only what needs none will run."
  exit
fi
if [[ $ros == wheels ]]; then
  step ros_wheels requirements/ros-wheels.txt
fi
[[ -e install/local_setup.bash ]] || rm -f "$venv/workspace.done"
step workspace src/fusion_msgs/msg/* src/fusion_msgs/CMakeLists.txt src/fusion_nodes/setup.cfg <(ls launch config)
