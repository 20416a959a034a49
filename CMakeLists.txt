cmake_minimum_required(VERSION 3.25)
project(truestep VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "Verification suite and golden data for GPU rigid-body solvers")

# AUTO builds a part if its tools are found, and ON fails if they are not.
set(TRUESTEP_CUDA AUTO CACHE STRING "Build the CUDA modules: AUTO, ON or OFF")
set(TRUESTEP_HIP AUTO CACHE STRING "Build the HIP module: AUTO, ON or OFF")
set(TRUESTEP_HIP_ARCHITECTURES gfx90a gfx942 gfx950 CACHE STRING "The AMD architectures to build for")
list(JOIN TRUESTEP_HIP_ARCHITECTURES " " hip_architectures)
set(TRUESTEP_MUJOCO AUTO CACHE STRING "Build the capture of models: AUTO, ON or OFF")
set(TRUESTEP_PYTHON AUTO CACHE STRING "Build the Python module: AUTO, ON or OFF")
set(TRUESTEP_DEPS "${PROJECT_SOURCE_DIR}/.deps" CACHE PATH "Where ./run puts what Debian lacks")
set(TRUESTEP_MUJOCO_DIR "${TRUESTEP_DEPS}/mujoco" CACHE PATH "The folder `mujoco` of one of MuJoCo's wheels")
set(TRUESTEP_MODELS "${PROJECT_SOURCE_DIR}/../shared/models/public" CACHE PATH "Further models to test, if present")
set(TRUESTEP_STATIC_DOFS "" CACHE STRING "Sizes for the static solvers, besides 18, 27 and 35")
option(TRUESTEP_WERROR "Treat warnings as errors" OFF)
option(TRUESTEP_SANITIZE "Build with ASan and UBSan, and with Clang also the fuzzer" OFF)

if(NOT CMAKE_BUILD_TYPE AND PROJECT_IS_TOP_LEVEL)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
elseif(NOT CMAKE_BUILD_TYPE)
  # The build type is the other project's to choose, but unoptimised the reference is too slow to use.
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-O2>)
  add_compile_definitions(NDEBUG)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# The harness also goes into the Python module. With hidden symbols that costs no speed.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)

# The build tree has the layout of an installation, so the program finds its modules and its library in the same way.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib/truestep")
# The old kind of search path also serves the libraries' own dependencies.
set(CMAKE_INSTALL_RPATH "$ORIGIN/../lib/truestep/runtime" "$ORIGIN/runtime")
add_link_options(LINKER:--disable-new-dtags)
# What pip builds uses the libraries where they are.
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH "${SKBUILD}")
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/share")
file(CREATE_LINK "${PROJECT_SOURCE_DIR}" "${PROJECT_BINARY_DIR}/share/truestep" SYMBOLIC)
configure_file(tools/git-bisect bin/truestep-git-bisect COPYONLY)

add_library(truestep-settings INTERFACE)
target_include_directories(truestep-settings INTERFACE "${PROJECT_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}/include")
# Contraction is off unless a target asks for it: goldens, generated inputs and strict kernels must not depend on the
# compiler.
set(contraction "$<TARGET_PROPERTY:TRUESTEP_CONTRACTION>")
target_compile_options(truestep-settings INTERFACE
  $<$<COMPILE_LANGUAGE:CXX>:-ffp-contract=$<IF:$<BOOL:${contraction}>,${contraction},off> -Wall -Wextra -Wno-missing-field-initializers>
  $<$<AND:$<COMPILE_LANGUAGE:CXX>,$<BOOL:${TRUESTEP_WERROR}>>:-Werror>)
# GCC compiles sooner if it may take half a gigabyte before it collects its own garbage.
target_compile_options(truestep-settings INTERFACE $<$<COMPILE_LANG_AND_ID:CXX,GNU>:--param=ggc-min-heapsize=524288>)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
  # GCC would note of every pair of doubles that GCC 9 passed it in another way.
  target_compile_options(truestep-settings INTERFACE $<$<COMPILE_LANGUAGE:CXX>:-Wno-psabi>)
endif()

if(TRUESTEP_SANITIZE)
  set(CMAKE_CXX_FLAGS_RELEASE "-O1")
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined)
endif()

if(PROJECT_IS_TOP_LEVEL)
  include(CTest)
endif()
include(cmake/dependencies.cmake)
include(cmake/units.cmake)
add_subdirectory(reference)
add_subdirectory(gpu)
add_subdirectory(harness)
add_subdirectory(python)
include(cmake/package.cmake)
if(PROJECT_IS_TOP_LEVEL)
  if(BUILD_TESTING)
    add_subdirectory(tests)
  endif()
  include(cmake/bundle.cmake)
endif()
