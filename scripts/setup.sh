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
  if [[ -z $ros && $prefix != "$venv" && -e $prefix/share/ament_index/resource_index/packages/rclpy ]]; then
    ros=$prefix
  fi
done
if [[ -z $ros ]]; then
  [[ $(uname -sm) == "Linux x86_64" ]] && ros=wheels || ros=none
fi

if [[ $(cat "$venv/ros" 2> /dev/null) != "$ros" ]]; then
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
  echo "No ROS 2 is sourced and its wheels are not used here (they are for x86-64 Linux): only what needs no ROS will run."
  exit
fi
if [[ $ros == wheels ]]; then
  step ros_wheels requirements/ros-wheels.txt
fi
[[ -e install/local_setup.bash ]] || rm -f "$venv/workspace.done"
step workspace src/fusion_msgs/msg/* src/fusion_msgs/CMakeLists.txt src/fusion_nodes/setup.cfg <(ls launch config)
