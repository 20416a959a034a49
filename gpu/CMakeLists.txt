# Every .cpp in a stage's folder goes into each back end's modules: NAME.so; NAME-faults.so, which can plant faults; and
# NAME-fast-math.so, in which the compiler may contract and reassociate.
file(GLOB kernel_sources CONFIGURE_DEPENDS */*.cpp)
list(FILTER kernel_sources EXCLUDE REGEX "/gpu/(simt|vendor)/[^/]*$")

set(static_sizes 18 27 35 ${TRUESTEP_STATIC_DOFS})
list(REMOVE_DUPLICATES static_sizes)
list(JOIN static_sizes ", " static_sizes)
file(CONFIGURE OUTPUT "${PROJECT_BINARY_DIR}/generated/static_sizes.hpp" CONTENT "#define TRUESTEP_STATIC_SIZES ${static_sizes}\n")

function(truestep_add_module name)
  add_library(${name} MODULE ${ARGN})
  set_target_properties(${name} PROPERTIES PREFIX "" CUDA_VISIBILITY_PRESET hidden)
  target_link_libraries(${name} PRIVATE truestep-settings)
  target_include_directories(${name} PRIVATE "${PROJECT_BINARY_DIR}/generated")
  target_link_options(${name} PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/module/exports.map")
  # A sanitizer's runtime is the program's.
  if(NOT TRUESTEP_SANITIZE)
    target_link_options(${name} PRIVATE LINKER:--no-undefined)
  endif()
  # Another project needs only the modules that its own kernels run beside.
  if(NOT PROJECT_IS_TOP_LEVEL AND NOT name MATCHES "^(emulator|cuda|hip)$")
    set_target_properties(${name} PROPERTIES EXCLUDE_FROM_ALL ON)
  endif()
  if(name MATCHES "-faults$")
    target_compile_definitions(${name} PRIVATE TRUESTEP_FAULTS)
  elseif(name MATCHES "-fast-math$")
    target_compile_definitions(${name} PRIVATE TRUESTEP_FAST_MATH)
  endif()
  set_property(GLOBAL APPEND PROPERTY TRUESTEP_MODULES ${name})
endfunction()

# std::fma gives the same bits either way, but without the instruction it is a call.
include(CheckCXXSourceRuns)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  check_cxx_source_runs("int main() { return __builtin_cpu_supports(\"fma\") ? 0 : 1; }" TRUESTEP_HOST_HAS_FMA)
endif()

foreach(name emulator emulator-faults emulator-fast-math)
  truestep_add_module(${name} ${kernel_sources} simt/emulator_runtime.cpp simt/scheduler.cpp)
  target_link_libraries(${name} PRIVATE Boost::context)
  target_precompile_headers(${name} PRIVATE module/variant.hpp)
  target_compile_options(${name} PRIVATE -fno-math-errno $<$<BOOL:${TRUESTEP_HOST_HAS_FMA}>:-mfma>)
endforeach()
# -ffast-math itself would also give up NaN, and a module that is linked with it turns on flush-to-zero for the whole
# process.
target_compile_options(emulator-fast-math PRIVATE -fassociative-math -fno-signed-zeros -fno-trapping-math)
set_target_properties(emulator-fast-math PROPERTIES TRUESTEP_CONTRACTION fast)

include(../cmake/cuda.cmake)
include(../cmake/hip.cmake)
