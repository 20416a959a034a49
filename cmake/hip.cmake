# The HIP modules. Included by gpu/CMakeLists.txt. CMake's own HIP language needs a full ROCm installation, so Clang is
# called directly: that of the machine's ROCm, or else a distribution's, with the ROCm that ./run fetches.
set(has_hip OFF)
if(TRUESTEP_HIP)
  set(rocm "${TRUESTEP_DEPS}/rocm" $ENV{ROCM_PATH} /opt/rocm)
  find_program(HIP_CLANG NAMES amdclang++ clang++-22 NAMES_PER_DIR HINTS ${rocm} PATH_SUFFIXES bin NO_CACHE)
  find_path(HIP_INCLUDE_DIR hip/hip_runtime.h HINTS ${rocm} PATH_SUFFIXES include NO_CACHE)
  find_library(HIP_LIBRARY amdhip64 HINTS ${rocm} PATH_SUFFIXES lib NO_CACHE)
  list(GET TRUESTEP_HIP_ARCHITECTURES 0 first)
  string(REGEX REPLACE "^gfx([^:]*).*" "oclc_isa_version_\\1.bc" bitcode "${first}")
  find_path(HIP_BITCODE_DIR ${bitcode} HINTS ${rocm} PATH_SUFFIXES amdgcn/bitcode lib/amdgcn/bitcode NO_CACHE)
  if(HIP_CLANG AND HIP_INCLUDE_DIR AND HIP_LIBRARY AND HIP_BITCODE_DIR)
    # The runtime of ROCm 5 does not know these cards.
    file(REAL_PATH "${HIP_LIBRARY}" versioned)
    if(NOT versioned MATCHES "\\.so\\.5")
      set(has_hip ON)
    endif()
  endif()
endif()
truestep_report_part(TRUESTEP_HIP ${has_hip} "HIP 6 or later")
if(NOT has_hip)
  return()
endif()

get_filename_component(hip_root "${HIP_INCLUDE_DIR}" DIRECTORY)
list(TRANSFORM TRUESTEP_HIP_ARCHITECTURES PREPEND --offload-arch= OUTPUT_VARIABLE hip_flags)
list(APPEND hip_flags
  -x hip -std=c++20 -O3 -fPIC -fvisibility=hidden -Wall $<$<BOOL:${TRUESTEP_WERROR}>:-Werror> -DTRUESTEP_HIP
  "-DTRUESTEP_ARCHITECTURES=\"${hip_architectures}\""
  "--rocm-path=${hip_root}" "--rocm-device-lib-path=${HIP_BITCODE_DIR}"
  "-I${PROJECT_SOURCE_DIR}" "-I${PROJECT_SOURCE_DIR}/include" "-I${PROJECT_BINARY_DIR}/generated"
  -fhip-fp32-correctly-rounded-divide-sqrt -fno-gpu-flush-denormals-to-zero
  # A later version would need ROCm 6.3.
  -mcode-object-version=5
  # Clang silently gives up on a large unroll, and then moves register tiles to scratch.
  -mllvm -pragma-unroll-threshold=1000000)

set(flags_of_hip -ffp-contract=off -Rpass-analysis=kernel-resource-usage -fno-caret-diagnostics)
set(flags_of_hip-faults -ffp-contract=off -DTRUESTEP_FAULTS)
set(flags_of_hip-fast-math -ffp-contract=fast -fassociative-math -fno-signed-zeros -fno-trapping-math -DTRUESTEP_FAST_MATH)

foreach(name hip hip-faults hip-fast-math)
  set(objects "")
  foreach(source IN LISTS kernel_sources ITEMS "${CMAKE_CURRENT_SOURCE_DIR}/simt/gpu_runtime.cpp")
    file(RELATIVE_PATH relative "${CMAKE_CURRENT_SOURCE_DIR}" "${source}")
    string(MAKE_C_IDENTIFIER "${name}/${relative}" stem)
    set(object "${CMAKE_CURRENT_BINARY_DIR}/${stem}.o")
    add_custom_command(OUTPUT "${object}" DEPENDS "${source}" DEPFILE "${object}.d"
      COMMAND sh "${CMAKE_CURRENT_LIST_DIR}/keep_remarks.sh" "${object}.remarks" "${HIP_CLANG}" ${hip_flags} ${flags_of_${name}}
              -MD -MF "${object}.d" -c "${source}" -o "${object}"
      COMMENT "Building HIP object ${name}/${relative}" COMMAND_EXPAND_LISTS VERBATIM)
    list(APPEND objects "${object}")
  endforeach()
  truestep_add_module(${name} ${objects})
  set_target_properties(${name} PROPERTIES LINKER_LANGUAGE CXX INSTALL_RPATH /opt/rocm/lib INSTALL_RPATH_USE_LINK_PATH ON)
  target_link_libraries(${name} PRIVATE "${HIP_LIBRARY}")
endforeach()
