# cmake -S . -B build -DCMAKE_PREFIX_PATH=WHERE_TRUESTEP_IS && cmake --build build && ctest --test-dir build
cmake_minimum_required(VERSION 3.25)
if(NOT DEFINED ENV{CUDAARCHS})
  set(CMAKE_CUDA_ARCHITECTURES all-major CACHE STRING "The CUDA architectures to build for")
endif()
project(my-kernels LANGUAGES CXX CUDA)
enable_testing()

find_package(truestep REQUIRED)
truestep_add_plugin(my-kernels cholesky.cu)
truestep_add_tests(my-kernels VARIANTS cholesky/example ROLLOUTS humanoid)
