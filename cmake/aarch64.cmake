# A toolchain for aarch64 on Debian for x86-64, with the libraries that `./run test --full` unpacks into .deps.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)
set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++)
get_filename_component(CMAKE_SYSROOT "${CMAKE_CURRENT_LIST_DIR}/../.deps/aarch64" ABSOLUTE)
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
foreach(kind LIBRARY INCLUDE PACKAGE)
  set(CMAKE_FIND_ROOT_PATH_MODE_${kind} ONLY)
endforeach()
# HDF5's h5cc, which would name its folder and its libraries, is the host's.
set(HDF5_ROOT /usr/lib/aarch64-linux-gnu/hdf5/serial)
set(CMAKE_CXX_STANDARD_LIBRARIES_INIT "-lsz -lz")
