# The CUDA modules. Included by gpu/CMakeLists.txt.

# Code for an architecture also runs on the later ones of its major number, and the last one's PTX on any later card.
function(truestep_choose_cuda_architectures)
  if(NOT "${CMAKE_CUDA_ARCHITECTURES}" STREQUAL "")
    return()
  endif()
  set(chosen "$ENV{CUDAARCHS}")
  if(NOT chosen)
    set(wanted 75 80 90 100 120)
    # A Jetson needs code of its own.
    if(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
      list(INSERT wanted 4 87 110)
    endif()
    execute_process(COMMAND "${CMAKE_CUDA_COMPILER}" --list-gpu-code OUTPUT_VARIABLE known ERROR_QUIET)
    foreach(architecture IN LISTS wanted)
      if(known MATCHES "sm_${architecture}\n")
        list(APPEND chosen ${architecture}-real)
      endif()
    endforeach()
    string(REGEX REPLACE "-real$" "" chosen "${chosen}")
  endif()
  # It is not cached, so a project that adds this one does not inherit it.
  set(CMAKE_CUDA_ARCHITECTURES "${chosen}" PARENT_SCOPE)
endfunction()

# An nvcc that refuses the host's compiler, C++20 or an architecture must not stop a build for the emulator.
function(truestep_try_nvcc works)
  set(probe "${CMAKE_CUDA_COMPILER}" -std=c++20 -E -x cu /dev/null)
  foreach(host IN ITEMS $ENV{CUDAHOSTCXX} ${CMAKE_CUDA_HOST_COMPILER})
    list(APPEND probe -ccbin "${host}")
    break()
  endforeach()
  separate_arguments(flags UNIX_COMMAND "$ENV{CUDAFLAGS} ${CMAKE_CUDA_FLAGS}")
  string(REGEX MATCHALL "[0-9]+" numbers "${CMAKE_CUDA_ARCHITECTURES}")
  list(TRANSFORM numbers REPLACE "(.+)" "-arch=sm_\\1")
  if(NOT numbers)
    set(numbers -arch=sm_75)
  endif()
  foreach(architecture IN LISTS numbers)
    execute_process(COMMAND ${probe} ${architecture} ${flags} RESULT_VARIABLE status OUTPUT_QUIET ERROR_VARIABLE refusal)
    if(NOT status EQUAL 0)
      message(WARNING "${CMAKE_CUDA_COMPILER} does not work here. CUDAHOSTCXX can name another host compiler.\n${refusal}")
      return()
    endif()
  endforeach()
  set(${works} ON PARENT_SCOPE)
endfunction()

set(has_cuda OFF)
if(TRUESTEP_CUDA)
  find_program(CMAKE_CUDA_COMPILER nvcc HINTS ENV CUDA_PATH PATHS /usr/local/cuda PATH_SUFFIXES bin)
  if(CMAKE_CUDA_COMPILER)
    truestep_choose_cuda_architectures()
    truestep_try_nvcc(has_cuda)
  endif()
endif()
truestep_report_part(TRUESTEP_CUDA ${has_cuda} "CUDA")
if(NOT has_cuda)
  return()
endif()

set(CMAKE_CUDA_STANDARD 20)
enable_language(CUDA)
# CMake knows this flag only from 3.25.2 on.
set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)

# A source has one language in a folder, and the kernels are already C++ here, so nvcc gets them through wrappers.
set(wrappers "")
foreach(source IN LISTS kernel_sources ITEMS "${CMAKE_CURRENT_SOURCE_DIR}/simt/gpu_runtime.cpp")
  file(RELATIVE_PATH relative "${CMAKE_CURRENT_SOURCE_DIR}" "${source}")
  file(CONFIGURE OUTPUT "cuda/${relative}.cu" CONTENT "#include \"gpu/${relative}\"\n")
  list(APPEND wrappers "${CMAKE_CURRENT_BINARY_DIR}/cuda/${relative}.cu")
endforeach()

list(JOIN CMAKE_CUDA_ARCHITECTURES " " architectures)
set_source_files_properties("${CMAKE_CURRENT_BINARY_DIR}/cuda/simt/gpu_runtime.cpp.cu" PROPERTIES
                            COMPILE_DEFINITIONS "TRUESTEP_ARCHITECTURES=\"${architectures}\"")

foreach(name cuda cuda-faults cuda-fast-math)
  truestep_add_module(${name} ${wrappers})
  # The CUDA runtime is linked in, so these need no search path.
  set_target_properties(${name} PROPERTIES INSTALL_RPATH "")
  target_compile_definitions(${name} PRIVATE TRUESTEP_CUDA)
  # Both profiles have IEEE division and square root, and no flush to zero. nvcc contracts, but never reassociates.
  target_compile_options(${name} PRIVATE -fmad=$<IF:$<STREQUAL:${name},cuda-fast-math>,true,false> -prec-div=true -prec-sqrt=true -ftz=false -Xcompiler=-ffp-contract=off
                         $<$<BOOL:${TRUESTEP_WERROR}>:-Werror=all-warnings>)
endforeach()

find_path(MATHDX_DIR include/cublasdx.hpp HINTS "${TRUESTEP_DEPS}/mathdx")
if(MATHDX_DIR)
  target_sources(cuda PRIVATE vendor/blocked_upper_cublasdx.cu)
  set_source_files_properties(vendor/blocked_upper_cublasdx.cu PROPERTIES COMPILE_OPTIONS
    "--expt-relaxed-constexpr;-isystem=${MATHDX_DIR}/include;-isystem=${MATHDX_DIR}/external/cutlass/include")
  add_custom_target(cublasdx)
  add_dependencies(cublasdx cuda)
endif()

# The peers of `truestep bench cholesky`.
function(truestep_add_peer name)
  truestep_add_module(${name} vendor/${name}.cpp)
  target_link_libraries(${name} PRIVATE ${ARGN} CUDA::cudart_static)
  set_target_properties(${name} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
endfunction()

find_package(CUDAToolkit)
if(TARGET CUDA::cusolver)
  truestep_add_peer(cusolver CUDA::cusolver)
endif()

find_path(LIBMATHDX_DIR include/libcusolverdx.h HINTS "${TRUESTEP_DEPS}/libmathdx")
if(LIBMATHDX_DIR)
  # CMake has a target for nvJitLink only from 3.26 on.
  truestep_add_peer(cusolverdx "${LIBMATHDX_DIR}/lib/libmathdx.so.0" CUDA::nvrtc "${CUDAToolkit_LIBRARY_DIR}/libnvJitLink.so")
  target_include_directories(cusolverdx SYSTEM PRIVATE "${LIBMATHDX_DIR}/include")
endif()

find_path(MAGMA_DIR include/magma_v2.h HINTS "${TRUESTEP_DEPS}/magma")
if(MAGMA_DIR)
  truestep_add_peer(magma "${MAGMA_DIR}/lib/libmagma.so")
  target_include_directories(magma SYSTEM PRIVATE "${MAGMA_DIR}/include")
endif()
