# shellcheck shell=bash
# How ./run gets what is missing: Debian's packages for the system, and the rest into .deps.

deps=${root:?}/.deps
mujoco_version=4.2.0
mathdx_version=25.6.0
libmathdx_version=0.5.0.7
magma_version=2.9.0
rocm_packages=(hip-runtime-amd=6.1.0 rocm-device-libs=6.4.3)
library_packages=(libeigen3-dev libboost-dev libboost-context-dev libhdf5-dev doctest-dev libcli11-dev libfmt-dev
  nlohmann-json3-dev libtomlplusplus-dev libxxhash-dev liblzf-dev libpugixml-dev)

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
  install_packages "${tools[@]}" "${library_packages[@]}"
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

# Its arguments are the folder in .deps, and what conda takes. An environment cannot be moved, so a mark tells that it is whole.
install_from_conda_forge() {
  local conda place=$deps/$1
  shift
  [ "$(cat "$place/.whole" 2>/dev/null)" != "$*" ] || return 0
  conda=$(command -v micromamba mamba conda | head -n 1) || true
  [ -n "$conda" ] || stop "there is no micromamba or conda to fetch this: $*"
  say "downloading from conda-forge into $place: $*"
  rm -rf "$place"
  "$conda" create --quiet --yes --override-channels --channel conda-forge --prefix "$place" "$@" >&2 ||
    stop "$conda could not download: $*"
  echo "$*" >"$place/.whole"
}

# Debian's HIP is of ROCm 5, and gives only its headers, whose calls ROCm 6 still has. An older Clang does not know gfx950.
install_hip() {
  install_packages clang-22 clang-tools-22 lld-22 libamdhip64-dev
  install_from_conda_forge rocm "${rocm_packages[@]}"
}

# The cross compiler, qemu, and Debian's libraries for aarch64, which are only unpacked.
install_aarch64() {
  local package link
  install_packages g++-aarch64-linux-gnu qemu-user
  [ ! -d "$deps/aarch64" ] || return 0
  say "downloading Debian's libraries for aarch64 into $deps/aarch64"
  fresh_folder
  mkdir -p "$deps"/partial/{lists,archives}/partial
  local apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o APT::Sandbox::User=root
    -o Dir::State::Lists="$deps/partial/lists" -o Dir::State::status=/dev/null -o Dir::Cache="$deps/partial"
    -o Debug::NoLocking=1)
  { "${apt[@]}" update && "${apt[@]}" install --download-only --no-install-recommends "${library_packages[@]}"; } >&2 ||
    stop "apt-get could not download the libraries for aarch64"
  for package in "$deps"/partial/archives/*.deb; do dpkg-deb --extract "$package" "$deps/partial/root"; done
  find "$deps/partial/root" -lname '/*' | while read -r link; do
    ln -sfnr "$deps/partial/root$(readlink "$link")" "$link"
  done
  mv "$deps/partial/root" "$deps/aarch64"
  rm -rf "$deps/partial"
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
