# shellcheck shell=bash
# How ./run gets what is missing: Debian's packages for the system, and the rest into .deps.

deps=${root:?}/.deps
mujoco_version=4.2.0
mathdx_version=25.6.0
libmathdx_version=0.5.0.7
magma_version=2.9.0
rocm_device_libs_version=6.4.3

say() { echo "run: $*" >&2; }
stop() { say "$*"; exit 2; }

install_packages() {
  local package missing=() as_root=()
  command -v apt-get >/dev/null || stop "install the counterparts of these Debian packages, then try again: $*"
  for package in "$@"; do
    [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] || missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  if [ "$(id -u)" != 0 ]; then
    command -v sudo >/dev/null || stop "have these packages installed, or see docs/building.md: ${missing[*]}"
    as_root=(sudo)
  fi
  say "installing with apt-get: ${missing[*]}"
  "${as_root[@]}" apt-get update -qq >&2 || say "the package lists could not be updated"
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" \
    >/dev/null || stop "apt-get could not install: ${missing[*]}"
}

install_libraries() {
  local tools=()
  command -v g++ >/dev/null || tools+=(g++)
  command -v cmake >/dev/null || tools+=(cmake)
  command -v ninja >/dev/null || tools+=(ninja-build)
  install_packages "${tools[@]}" libeigen3-dev libboost-dev libboost-context-dev libhdf5-dev doctest-dev libcli11-dev \
    libfmt-dev nlohmann-json3-dev libtomlplusplus-dev libxxhash-dev liblzf-dev libpugixml-dev
}

# Each download is unpacked beside its place and then renamed, so an interrupted one is never taken for whole.
fresh_folder() {
  rm -rf "$deps/partial"
  mkdir -p "$deps/partial"
}

unpack_wheel() {
  python3 -m pip --version >/dev/null 2>&1 || install_packages python3-pip
  fresh_folder
  python3 -m pip download --quiet --disable-pip-version-check --no-deps --only-binary :all: --python-version 3.11 \
    --dest "$deps/partial" "$1" >&2 || stop "pip could not download $1"
  python3 -m zipfile --extract "$deps"/partial/*.whl "$deps/partial"
}

install_mujoco() {
  [ ! -e "$deps/mujoco/libmujoco.so.$mujoco_version" ] || return 0
  say "downloading MuJoCo $mujoco_version, whose wheel holds the C library, into $deps/mujoco"
  unpack_wheel "mujoco-core==$mujoco_version"
  mkdir "$deps/partial/kept"
  mv "$deps"/partial/mujoco/{include,plugin,libmujoco.so*} "$deps"/partial/mujoco*.dist-info/licenses "$deps/partial/kept"
  rm -rf "$deps/mujoco"
  mv "$deps/partial/kept" "$deps/mujoco"
  rm -rf "$deps/partial"
}

# Its arguments are the folder in .deps, the wheel's requirement, and the folder under nvidia/ in that wheel.
install_from_nvidia() {
  [ ! -d "$deps/$1" ] || return 0
  say "downloading NVIDIA's $2, which has its own licence, into $deps/$1"
  unpack_wheel "$2"
  mv "$deps"/partial/nvidia_*.dist-info/licenses "$deps/partial/nvidia/$3"
  mv "$deps/partial/nvidia/$3" "$deps/$1"
  rm -rf "$deps/partial"
}

install_mathdx() { install_from_nvidia mathdx "nvidia-mathdx==$mathdx_version" mathdx; }
install_libmathdx() { install_from_nvidia libmathdx "nvidia-libmathdx-cu13==$libmathdx_version" cu13; }

# With a second argument of --with-deps, all that the package needs comes too.
install_from_conda_forge() {
  local conda name=${1%%=*} alone=(--no-deps)
  [ "${2:-}" != --with-deps ] || alone=()
  [ ! -d "$deps/$name" ] || return 0
  conda=$(command -v micromamba mamba conda | head -n 1) || true
  [ -n "$conda" ] || stop "$name is missing, and there is no micromamba or conda to fetch it"
  say "downloading $1 from conda-forge into $deps/$name"
  fresh_folder
  "$conda" create --quiet --yes "${alone[@]}" --override-channels --channel conda-forge --prefix "$deps/partial/one" "$1" >&2 ||
    stop "$conda could not download $name"
  mv "$deps/partial/one" "$deps/$name"
  rm -rf "$deps/partial"
}

# Debian's device libraries stop at gfx90a.
install_hip() {
  install_packages clang-19 clang-tools-19 lld-19 libamdhip64-dev
  install_from_conda_forge "rocm-device-libs=$rocm_device_libs_version"
}

# A virtual environment in .deps, with packages from a file in tests/python.
install_python() {
  local place=$deps/$1 wanted=$root/tests/python/requirements-$1.txt
  ! cmp -s "$wanted" "$place/requirements.txt" || return 0
  python3 -c 'import ensurepip, os, sysconfig as s; exit(not os.path.exists(s.get_path("include") + "/Python.h"))' \
    2>/dev/null || install_packages python3-dev python3-venv
  say "installing Python packages into $place"
  python3 -m venv "$place" && "$place/bin/pip" install --quiet --disable-pip-version-check -r "$wanted" >&2 ||
    stop "pip could not install what $wanted lists"
  cp "$wanted" "$place/requirements.txt"
}
