# The libraries of the harness.

# Linking HDF5 and Boost statically, where that is possible, keeps a bundle small and free of their dependencies.
set(HDF5_USE_STATIC_LIBRARIES ON)
find_package(HDF5 QUIET COMPONENTS C)
if(NOT HDF5_FOUND)
  set(HDF5_USE_STATIC_LIBRARIES OFF)
  find_package(HDF5 REQUIRED COMPONENTS C)
endif()
# A static HDF5 is seldom position-independent, so a module takes the shared one.
list(GET HDF5_C_LIBRARIES 0 hdf5_library)
get_filename_component(hdf5_folder "${hdf5_library}" DIRECTORY)
find_library(TRUESTEP_SHARED_HDF5 libhdf5.so HINTS "${hdf5_folder}")
set(hdf5 HDF5::HDF5)
if(TRUESTEP_SHARED_HDF5)
  set(hdf5 "$<IF:$<STREQUAL:$<TARGET_PROPERTY:TYPE>,MODULE_LIBRARY>,${TRUESTEP_SHARED_HDF5},HDF5::HDF5>")
endif()
add_link_options(LINKER:--as-needed)

find_package(Boost 1.74 REQUIRED CONFIG COMPONENTS context)
find_package(Eigen3 REQUIRED CONFIG)
find_package(fmt 9 REQUIRED CONFIG)
find_package(nlohmann_json 3.10 REQUIRED CONFIG)
find_package(tomlplusplus REQUIRED CONFIG)
find_package(pugixml REQUIRED CONFIG)
find_package(CLI11 REQUIRED CONFIG)
find_package(Threads REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
find_path(LZF_INCLUDE_DIR liblzf/lzf.h REQUIRED)
find_library(LZF_LIBRARY lzf REQUIRED)

# Clang, and so clang-tidy, does not look in GCC's own headers for quadmath.h.
find_program(TRUESTEP_GCC NAMES gcc REQUIRED)
execute_process(COMMAND "${TRUESTEP_GCC}" -print-file-name=include
                OUTPUT_VARIABLE TRUESTEP_QUADMATH_INCLUDE_DIR OUTPUT_STRIP_TRAILING_WHITESPACE)

if(TRUESTEP_PYTHON)
  if(NOT SKBUILD AND EXISTS "${TRUESTEP_DEPS}/python/bin/python")
    set(Python_EXECUTABLE "${TRUESTEP_DEPS}/python/bin/python")
  endif()
  if(Python_EXECUTABLE OR NOT TRUESTEP_PYTHON STREQUAL "AUTO")
    find_package(Python 3.10 QUIET COMPONENTS Interpreter Development.Module)
  endif()
  if(Python_FOUND)
    execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir
                    OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
    find_package(nanobind QUIET CONFIG)
  endif()
endif()

# Where pip builds, MuJoCo's wheel is among the requirements of the build.
set(mujoco_hint "${TRUESTEP_MUJOCO_DIR}")
if(SKBUILD)
  execute_process(COMMAND "${Python_EXECUTABLE}" -c "import importlib.util as u; print(u.find_spec('mujoco').submodule_search_locations[0])"
                  OUTPUT_VARIABLE mujoco_hint OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
endif()

if(TRUESTEP_MUJOCO)
  find_path(MUJOCO_INCLUDE_DIR mujoco/mujoco.h HINTS "${mujoco_hint}/include" NO_CACHE)
  file(GLOB fetched_mujoco RELATIVE "${mujoco_hint}" "${mujoco_hint}/libmujoco.so.*")
  find_library(MUJOCO_LIBRARY NAMES ${fetched_mujoco} mujoco HINTS "${mujoco_hint}" NO_CACHE)
  set(mujoco_version 0)
  if(MUJOCO_INCLUDE_DIR AND MUJOCO_LIBRARY AND EXISTS "${MUJOCO_INCLUDE_DIR}/mujoco/mujoco.h")
    file(STRINGS "${MUJOCO_INCLUDE_DIR}/mujoco/mujoco.h" mujoco_version REGEX "define mjVERSION_HEADER")
    string(REGEX MATCH "[0-9]+" mujoco_version "${mujoco_version}")
  endif()
  if(mujoco_version GREATER_EQUAL 3012000)
    add_library(truestep::mujoco SHARED IMPORTED GLOBAL)
    set_target_properties(truestep::mujoco PROPERTIES
      IMPORTED_LOCATION "${MUJOCO_LIBRARY}" INTERFACE_INCLUDE_DIRECTORIES "${MUJOCO_INCLUDE_DIR}")
  endif()
endif()

# Reports whether an optional part will be built.
function(truestep_report_part option found needs)
  if(found)
    message(STATUS "truestep: building with ${needs}")
  elseif(${option} STREQUAL "AUTO" OR NOT ${option})
    message(STATUS "truestep: building without ${needs}")
  else()
    message(FATAL_ERROR "${option} is ${${option}}, but ${needs} was not found")
  endif()
endfunction()

set(has_mujoco OFF)
if(TARGET truestep::mujoco)
  set(has_mujoco ON)
endif()
truestep_report_part(TRUESTEP_MUJOCO ${has_mujoco} "MuJoCo 3.12 or later")
truestep_report_part(TRUESTEP_PYTHON "${nanobind_FOUND}" "Python and nanobind")
