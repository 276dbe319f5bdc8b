#!/usr/bin/env bash
# The body of `make demo`: RIG plays INPUT, or else the rig's simulated scene, and its pictures go to a new folder in OUT.
set -euo pipefail
out=$OUT/$(date +%Y%m%d-%H%M%S)
input=${INPUT:-}
input=${input/#\~/$HOME}
if [[ -z $input ]]; then
  input=$out/simulated_input
  fusion simulate --rig "$RIG" --frames "$([[ $RIG == polarization* ]] && echo 45 || echo 120)" --out "$input"
  [[ -e $input/rig.yaml ]] && RIG=$input/rig.yaml
fi
if [[ $(< .venv/ros) == none ]]; then
  echo "Without ROS 2 the demo runs offline."
  exec fusion run "$RIG" "$input" --out "$out" --sequence
fi
exec python -m fusion_nodes.demo "$RIG" "$input" --out "$out"
