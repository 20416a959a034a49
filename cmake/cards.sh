# shellcheck shell=bash
# Which cards ./run builds for. The tests set `machine` to a folder that stands in for the root.

has_nvidia_driver() { [ -e "${machine:-}/dev/nvidiactl" ] || [ -e "${machine:-}/dev/dxg" ] || [ -e "${machine:-}/dev/nvgpu" ]; }

# One line for each kind of card in the machine, such as 90.
nvidia_architectures() {
  nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null | tr -d . | grep -xE '[0-9]+' | sort -un || true
}

# The same, such as gfx90a, which the driver gives as 90010.
amd_architectures() {
  [ -e "${machine:-}/dev/kfd" ] || return 0
  cat "${machine:-}"/sys/class/kfd/kfd/topology/nodes/*/properties 2>/dev/null |
    awk '$1 == "gfx_target_version" && $2 > 0 { printf "gfx%d%x%x\n", $2 / 10000, $2 / 100 % 100, $2 % 100 }' | sort -u || true
}

# These two give the architectures of the cards that truestep supports, as CMake takes them.
supported_nvidia() { nvidia_architectures | awk '$1 >= 75' | paste -sd ';'; }
supported_amd() { amd_architectures | { grep -xE 'gfx(90a|942|950)' || true; } | paste -sd ';'; }

# A driver whose nvidia-smi tells nothing may still have a card.
has_nvidia_card() { has_nvidia_driver && { [ -n "$(supported_nvidia)" ] || [ -z "$(nvidia_architectures)" ]; }; }
has_amd_card() { [ -n "$(supported_amd)" ]; }

say_what_is_unsupported() {
  local others
  ! has_nvidia_card && ! has_amd_card || return 0
  others=$({ nvidia_architectures | sed 's/^/sm_/'; amd_architectures; } | paste -sd ' ')
  [ -z "$others" ] || say "the GPU here ($others) is none of sm_75 and later, gfx90a, gfx942 and gfx950, so the emulator runs"
}
