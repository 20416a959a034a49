find_package(doctest REQUIRED CONFIG)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS cmake/*.cpp gpu/*.cpp harness/*.cpp reference/*.cpp support/*.cpp)
if(NOT TARGET truestep-mujoco)
  list(FILTER sources EXCLUDE REGEX "/mujoco_[^/]*$")
endif()
add_executable(truestep-tests ${sources} ../gpu/simt/emulator_runtime.cpp ../gpu/simt/scheduler.cpp)
target_link_libraries(truestep-tests PRIVATE
  truestep-commands $<TARGET_NAME_IF_EXISTS:truestep-mujoco> doctest::doctest Boost::context)
target_compile_options(truestep-tests PRIVATE $<$<CONFIG:Release>:-O0>)
truestep_add_plugin(test-plugin plugin/host_plugin.cpp)
add_dependencies(truestep-tests truestep emulator-faults emulator-fast-math test-plugin)
truestep_compile_in_units(truestep-tests)
if(TARGET capture)
  add_dependencies(truestep-tests capture)
endif()

# Without libFuzzer it is only there to be linted.
if(TRUESTEP_SANITIZE AND CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  add_executable(truestep-fuzz fuzz/readers.cpp)
  target_link_options(truestep-fuzz PRIVATE -fsanitize=fuzzer)
  foreach(target truestep-harness truestep-rollouts truestep-commands truestep-fuzz)
    target_compile_options(${target} PRIVATE -fsanitize=fuzzer-no-link)
  endforeach()
else()
  add_library(truestep-fuzz OBJECT EXCLUDE_FROM_ALL fuzz/readers.cpp)
endif()
target_link_libraries(truestep-fuzz PRIVATE truestep-commands)

file(CONFIGURE OUTPUT tests.cmake @ONLY CONTENT [[
set(root "@PROJECT_BINARY_DIR@")
set(models "@TRUESTEP_MODELS@")
include("@CMAKE_CURRENT_SOURCE_DIR@/discover.cmake")
]])
set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES "${CMAKE_CURRENT_BINARY_DIR}/tests.cmake")

# A file of Python tests. Each runs in the environment that ./run makes for it, and is skipped where there is none.
# A further argument names the file, if one file runs in several environments.
function(truestep_add_python_test name environment labels)
  set(file ${name})
  if(ARGN)
    set(file ${ARGN})
  endif()
  set(python "${TRUESTEP_DEPS}/${environment}/bin/python")
  add_test(NAME python:${name} WORKING_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}"
           COMMAND sh -c "test -x \"$0\" || exit 77; exec \"$0\" \"$@\"" "${python}" -m pytest -q -p no:cacheprovider
                   "${CMAKE_CURRENT_SOURCE_DIR}/python/test_${file}.py")
  set_tests_properties(python:${name} PROPERTIES LABELS "python;${labels}" TIMEOUT 3000 SKIP_RETURN_CODE 77 ENVIRONMENT
                       "PYTHONPATH=${PROJECT_BINARY_DIR}/python;TRUESTEP_MODELS=${TRUESTEP_MODELS};TRUESTEP_DEPS=${TRUESTEP_DEPS}")
endfunction()

if(TARGET python)
  foreach(name adapter_outcomes api bad_input cards colliders dashboard detection device_choice dialects docs dump_files dump_layouts dumps engine_processes engines every_output explain mjlab_dump recorder reduce
               forces hip_resources layout library_power many_worlds mujoco_releases mujoco_sensors mutation needs nothing_lost outcomes own_cones pytest_plugin regen_races run_script sensors solve_gates steppers
               tutorial warp)
    truestep_add_python_test(${name} python "")
  endforeach()
  truestep_add_python_test(mujoco_3.12 mujoco3 "" mujoco_releases)
  truestep_add_python_test(mujoco_3.12_sensors mujoco3 "" mujoco_sensors)
  foreach(name aarch64 architectures browser install large_dumps robots sanitizers scale warp_contacts warp_releases warp_routes warp_scenes warp_sensors wheels workflow)
    truestep_add_python_test(${name} python full)
  endforeach()
  # Each builds the project several times.
  set_tests_properties(python:architectures python:sanitizers python:wheels PROPERTIES TIMEOUT 7200)
  truestep_add_python_test(mjx mjx full)
  foreach(name frameworks genesis genesis_recorder)
    truestep_add_python_test(${name} genesis full)
  endforeach()
endif()
