file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *.cpp)
list(FILTER sources EXCLUDE REGEX "^(cli|mujoco)/")

# Takes folders out of the harness, into a library of one unit that is optimised less, and so compiles in half the time.
function(truestep_split_off name level)
  list(JOIN ARGN "|" folders)
  set(own ${sources})
  list(FILTER own INCLUDE REGEX "^(${folders})/")
  list(REMOVE_ITEM sources ${own})
  set(sources ${sources} PARENT_SCOPE)
  add_library(${name} STATIC ${own})
  target_link_libraries(${name} PUBLIC truestep-harness PRIVATE pugixml::pugixml tomlplusplus::tomlplusplus)
  target_compile_options(${name} PRIVATE $<$<CONFIG:Release>:${level}>)
  list(JOIN ARGN " " folders)
  truestep_compile_in_units(${name} "${folders}")
endfunction()

# These only direct the work of the harness: the first at every step of a rollout, and the second once in a run.
truestep_split_off(truestep-rollouts -O1 steppers rollout)
truestep_split_off(truestep-commands -Og bench bisect explain reduce regen report)
target_link_libraries(truestep-commands PUBLIC truestep-rollouts)
# The linker keeps the first copy of each inline function, so the harness has to come first, or it would run on slow copies.
target_link_options(truestep-commands INTERFACE "LINKER:--whole-archive,$<TARGET_FILE:truestep-reference>\
,$<TARGET_FILE:truestep-harness>,$<TARGET_FILE:truestep-rollouts>,--no-whole-archive")

add_library(truestep-harness STATIC ${sources})
target_include_directories(truestep-harness SYSTEM PRIVATE "${XXHASH_INCLUDE_DIR}" "${LZF_INCLUDE_DIR}")
target_compile_definitions(truestep-harness PUBLIC TRUESTEP_VERSION="${PROJECT_VERSION}")
target_compile_definitions(truestep-harness PRIVATE TRUESTEP_HIP_ARCHITECTURES="${hip_architectures}"
                           $<$<BOOL:${TRUESTEP_HOST_HAS_FMA}>:TRUESTEP_EMULATOR_USES_FMA>)
target_link_libraries(truestep-harness
  PUBLIC truestep-reference fmt::fmt nlohmann_json::nlohmann_json
  PRIVATE Boost::headers ${hdf5} "${LZF_LIBRARY}" pugixml::pugixml tomlplusplus::tomlplusplus Threads::Threads ${CMAKE_DL_LIBS})
truestep_compile_in_units(truestep-harness "core storage step capture cases" "device results verify check")

file(GLOB sources CONFIGURE_DEPENDS cli/*.cpp)
add_executable(truestep ${sources})
target_link_libraries(truestep PRIVATE truestep-commands CLI11::CLI11)
target_compile_options(truestep PRIVATE $<$<CONFIG:Release>:-O0>)
add_dependencies(truestep emulator)
truestep_compile_in_units(truestep)

if(TARGET truestep::mujoco)
  add_library(truestep-mujoco STATIC mujoco/library.cpp)
  target_link_libraries(truestep-mujoco PUBLIC truestep-harness truestep::mujoco)
  # Its lists of fields are long, and none of it is hot.
  target_compile_options(truestep-mujoco PRIVATE $<$<CONFIG:Release>:-O1>)
  add_executable(capture mujoco/main.cpp)
  set_target_properties(capture PROPERTIES OUTPUT_NAME truestep-capture)
  target_link_libraries(capture PRIVATE truestep-mujoco)
endif()
