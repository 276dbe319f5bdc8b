# Enters the environment that `make setup` or `make demo` made: source setup.bash
# With a ROS 2 of your own, source that first.
_fusion_root=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
if [[ ! -e $_fusion_root/.venv/ros ]]; then
  echo "Run 'make setup' first." >&2
  return 1
fi
source "$_fusion_root/.venv/bin/activate"
if [[ $(< "$VIRTUAL_ENV/ros") == wheels ]]; then
  export AMENT_PREFIX_PATH=$VIRTUAL_ENV${AMENT_PREFIX_PATH:+:$AMENT_PREFIX_PATH}
  export CMAKE_PREFIX_PATH=$VIRTUAL_ENV${CMAKE_PREFIX_PATH:+:$CMAKE_PREFIX_PATH}
fi
if [[ -e $_fusion_root/install/local_setup.bash ]]; then
  source "$_fusion_root/install/local_setup.bash"
fi
export FASTRTPS_DEFAULT_PROFILES_FILE=${FASTRTPS_DEFAULT_PROFILES_FILE:-$_fusion_root/config/fastdds.xml}
unset _fusion_root
