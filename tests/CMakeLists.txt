find_package(doctest REQUIRED CONFIG)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
if(NOT TARGET truestep-mujoco)
  list(FILTER sources EXCLUDE REGEX "/mujoco_[^/]*$")
endif()
add_executable(truestep-tests ${sources} ../gpu/simt/emulator_runtime.cpp ../gpu/simt/scheduler.cpp)
target_link_libraries(truestep-tests PRIVATE
  truestep-harness $<TARGET_NAME_IF_EXISTS:truestep-mujoco> doctest::doctest Boost::context)
target_compile_options(truestep-tests PRIVATE $<$<CONFIG:Release>:-O0>)
add_dependencies(truestep-tests truestep emulator-faults emulator-fast-math)
truestep_compile_in_units(truestep-tests)
if(TARGET capture)
  add_dependencies(truestep-tests capture)
endif()

file(CONFIGURE OUTPUT tests.cmake @ONLY CONTENT [[
set(root "@PROJECT_BINARY_DIR@")
set(models "@TRUESTEP_MODELS@")
include("@CMAKE_CURRENT_SOURCE_DIR@/discover.cmake")
]])
set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES "${CMAKE_CURRENT_BINARY_DIR}/tests.cmake")
