# shellcheck shell=bash
# `./run wheel`: wheels for any Linux with glibc 2.28, built with conda-forge's compiler and repaired by auditwheel.

# The static HDF5 leaves out the S3 driver, and with it curl and OpenSSL.
wheel_packages=("gxx_linux-$(uname -m | sed s/x86_//)=14" "sysroot_linux-$(uname -m | sed s/x86_//)=2.28" hdf5-static=1.12.2
  zlib eigen libboost-devel liblzf fmt nlohmann_json tomlplusplus cli11 pugixml xxhash)

# Those of the libraries that are linked into a wheel, or copied into it.
gather_licences() {
  local package unpacked
  install_mujoco
  rm -rf "$1"
  mkdir -p "$1"
  cp -r "${deps:?}/mujoco/licenses" "$1/mujoco"
  for package in hdf5-static libaec eigen libboost liblzf fmt nlohmann_json tomlplusplus cli11 pugixml xxhash; do
    unpacked=$(sed -n 's/.*"extracted_package_dir": "\(.*\)".*/\1/p' "$deps/manylinux/conda-meta/$package"-[0-9]*.json)
    cp -r "$unpacked/info/licenses" "$1/$package"
  done
}

# Its arguments are the version of Python, the project's folder, and the folder for the wheel.
build_wheel() (
  local tools=${deps:?}/manylinux python=$deps/python$1 made=${build:?}/unrepaired
  install_from_conda_forge manylinux "${wheel_packages[@]}"
  install_from_conda_forge "python$1" "python=$1" pip auditwheel patchelf
  export PATH=$python/bin:$tools/bin:$PATH CMAKE_PREFIX_PATH=$tools
  export CC CXX CUDAHOSTCXX LDFLAGS="-static-libstdc++ -Wl,-rpath-link,$tools/lib"
  CC=$(uname -m)-conda-linux-gnu-gcc CXX=$(uname -m)-conda-linux-gnu-g++ CUDAHOSTCXX=$CXX
  gather_licences "$build/licences"
  rm -rf "$made"
  "$python/bin/pip" wheel --quiet --no-deps --wheel-dir "$made" -C build-dir="$build/wheel-$(basename "$2")" \
    -C cmake.define.TRUESTEP_SHARED_HDF5=OFF -C cmake.define.TRUESTEP_LICENCES="$build/licences" "$2" >&2 ||
    stop "the wheel of $2 could not be built"
  # MuJoCo's plug-ins find its library loaded already.
  auditwheel repair --exclude 'libmujoco.so*' --plat "manylinux_2_28_$(uname -m)" --only-plat --wheel-dir "$3" \
    "$made"/*.whl >&2 || stop "auditwheel could not repair the wheel of $2"
)

# The wheel for 3.12 is on the stable ABI, and serves every later Python.
build_wheels() {
  build_wheel 3.11 "${root:?}" "$1"
  build_wheel 3.12 "$root" "$1"
}
