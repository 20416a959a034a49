# Every .cpp in a stage's folder is a variant, and goes into each back end's module: NAME.so, and NAME-faults.so, which
# can plant faults.
file(GLOB kernel_sources CONFIGURE_DEPENDS */*.cpp)
list(FILTER kernel_sources EXCLUDE REGEX "/gpu/(simt|vendor)/[^/]*$")

function(truestep_add_module name)
  add_library(${name} MODULE ${ARGN})
  set_target_properties(${name} PROPERTIES PREFIX "" CXX_VISIBILITY_PRESET hidden CUDA_VISIBILITY_PRESET hidden)
  target_link_libraries(${name} PRIVATE truestep-settings)
  target_link_options(${name} PRIVATE LINKER:--no-undefined "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/module/exports.map")
  if(name MATCHES "-faults$")
    target_compile_definitions(${name} PRIVATE TRUESTEP_FAULTS)
  endif()
  set_property(GLOBAL APPEND PROPERTY TRUESTEP_MODULES ${name})
endfunction()

# std::fma gives the same bits either way, but without the instruction it is a call.
include(CheckCXXSourceRuns)
check_cxx_source_runs("int main() { return __builtin_cpu_supports(\"fma\") ? 0 : 1; }" TRUESTEP_HOST_HAS_FMA)

foreach(name emulator emulator-faults)
  truestep_add_module(${name} ${kernel_sources} simt/emulator_runtime.cpp simt/scheduler.cpp)
  target_link_libraries(${name} PRIVATE Boost::context)
  target_compile_options(${name} PRIVATE -fno-math-errno $<$<BOOL:${TRUESTEP_HOST_HAS_FMA}>:-mfma>)
endforeach()

include(../cmake/cuda.cmake)
include(../cmake/hip.cmake)
