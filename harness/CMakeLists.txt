file(GLOB sources CONFIGURE_DEPENDS
     bench/*.cpp bisect/*.cpp cases/*.cpp check/*.cpp core/*.cpp device/*.cpp regen/*.cpp report/*.cpp results/*.cpp
     rollout/*.cpp stages/*.cpp storage/*.cpp verify/*.cpp)
add_library(truestep-harness STATIC ${sources})
target_include_directories(truestep-harness SYSTEM PRIVATE "${XXHASH_INCLUDE_DIR}" "${LZF_INCLUDE_DIR}")
target_compile_definitions(truestep-harness PUBLIC TRUESTEP_VERSION="${PROJECT_VERSION}")
target_link_libraries(truestep-harness
  PUBLIC truestep-reference fmt::fmt nlohmann_json::nlohmann_json
  PRIVATE ${hdf5} "${LZF_LIBRARY}" tomlplusplus::tomlplusplus Threads::Threads ${CMAKE_DL_LIBS})
truestep_compile_in_units(truestep-harness)

file(GLOB sources CONFIGURE_DEPENDS cli/*.cpp)
add_executable(truestep ${sources})
target_link_libraries(truestep PRIVATE truestep-harness CLI11::CLI11)
# Nothing here is hot, and this halves the time to compile it.
target_compile_options(truestep PRIVATE $<$<CONFIG:Release>:-O0>)
add_dependencies(truestep emulator)
truestep_compile_in_units(truestep)

if(TARGET truestep::mujoco)
  add_library(truestep-mujoco STATIC capture/newton_system.cpp capture/sampling.cpp capture/simulation.cpp
              capture/solver_problem.cpp capture/whole_step.cpp)
  target_link_libraries(truestep-mujoco PUBLIC truestep-harness truestep::mujoco)
  truestep_compile_in_units(truestep-mujoco)
  add_executable(capture capture/main.cpp)
  set_target_properties(capture PROPERTIES OUTPUT_NAME truestep-capture)
  target_link_libraries(capture PRIVATE truestep-mujoco)
endif()
