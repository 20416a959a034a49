# The libraries of the harness.

# Linking HDF5 and Boost statically, where that is possible, keeps a bundle small and free of their dependencies.
set(HDF5_USE_STATIC_LIBRARIES ON)
find_package(HDF5 QUIET COMPONENTS C)
if(NOT HDF5_FOUND)
  set(HDF5_USE_STATIC_LIBRARIES OFF)
  find_package(HDF5 REQUIRED COMPONENTS C)
endif()
add_link_options(LINKER:--as-needed)

find_package(Boost 1.74 REQUIRED CONFIG COMPONENTS context)
find_package(Eigen3 REQUIRED CONFIG)
find_package(fmt 9 REQUIRED CONFIG)
find_package(nlohmann_json 3.10 REQUIRED CONFIG)
find_package(tomlplusplus REQUIRED CONFIG)
find_package(CLI11 REQUIRED CONFIG)
find_package(Threads REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

# Clang, and so clang-tidy, does not look in GCC's own headers for quadmath.h.
find_program(TRUESTEP_GCC NAMES gcc REQUIRED)
execute_process(COMMAND "${TRUESTEP_GCC}" -print-file-name=include
                OUTPUT_VARIABLE TRUESTEP_QUADMATH_INCLUDE_DIR OUTPUT_STRIP_TRAILING_WHITESPACE)

if(TRUESTEP_MUJOCO)
  find_path(MUJOCO_INCLUDE_DIR mujoco/mujoco.h HINTS "${TRUESTEP_DEPS}/mujoco/include")
  file(GLOB fetched_mujoco RELATIVE "${TRUESTEP_DEPS}/mujoco" "${TRUESTEP_DEPS}/mujoco/libmujoco.so.*")
  find_library(MUJOCO_LIBRARY NAMES ${fetched_mujoco} mujoco HINTS "${TRUESTEP_DEPS}/mujoco")
  set(mujoco_version 0)
  if(MUJOCO_INCLUDE_DIR AND MUJOCO_LIBRARY AND EXISTS "${MUJOCO_INCLUDE_DIR}/mujoco/mujoco.h")
    file(STRINGS "${MUJOCO_INCLUDE_DIR}/mujoco/mujoco.h" mujoco_version REGEX "define mjVERSION_HEADER")
    string(REGEX MATCH "[0-9]+" mujoco_version "${mujoco_version}")
  endif()
  if(mujoco_version GREATER_EQUAL 3012000)
    add_library(mujoco SHARED IMPORTED GLOBAL)
    set_target_properties(mujoco PROPERTIES
      IMPORTED_LOCATION "${MUJOCO_LIBRARY}" INTERFACE_INCLUDE_DIRECTORIES "${MUJOCO_INCLUDE_DIR}")
  else()
    unset(MUJOCO_INCLUDE_DIR CACHE)
    unset(MUJOCO_LIBRARY CACHE)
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
if(TARGET mujoco)
  set(has_mujoco ON)
endif()
truestep_report_part(TRUESTEP_MUJOCO ${has_mujoco} "MuJoCo 3.12 or later")
