# Gives truestep::abi (the headers), truestep::truestep (the program), and the functions of plugins.cmake.
if(NOT TARGET truestep::abi)
  get_filename_component(truestep_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
  add_library(truestep::abi INTERFACE IMPORTED)
  set_target_properties(truestep::abi PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${truestep_prefix}/include")
  add_executable(truestep::truestep IMPORTED)
  set_target_properties(truestep::truestep PROPERTIES IMPORTED_LOCATION "${truestep_prefix}/bin/truestep")
endif()
include("${CMAKE_CURRENT_LIST_DIR}/plugins.cmake")
