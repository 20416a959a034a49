# Much of the time to compile or lint a source goes into the templates of the standard library, Eigen and nlohmann-json.
# So the sources of a folder are compiled as one unit, and each further argument lists folders that share a unit. A
# source's private names must therefore differ from those of its neighbours.
function(truestep_compile_in_units target)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source OUTPUT_VARIABLE path)
    cmake_path(RELATIVE_PATH path)
    # A folder takes its subfolders along.
    string(REGEX REPLACE "/.*" "" folder "${path}")
    if(folder STREQUAL path OR folder STREQUAL "..")
      set(folder top)
    endif()
    foreach(joined IN LISTS ARGN)
      if(" ${joined} " MATCHES " ${folder} ")
        string(MAKE_C_IDENTIFIER "${joined}" folder)
      endif()
    endforeach()
    set_source_files_properties("${source}" PROPERTIES UNITY_GROUP "${folder}")
  endforeach()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP
                        UNITY_BUILD_CODE_BEFORE_INCLUDE "// NOLINTNEXTLINE(bugprone-suspicious-include)")

  # This is never built. It gives each source its own entry in compile_commands.json, for editors and linters.
  add_library(${target}-sources OBJECT EXCLUDE_FROM_ALL ${sources})
  foreach(property INCLUDE_DIRECTORIES COMPILE_DEFINITIONS COMPILE_OPTIONS LINK_LIBRARIES)
    get_target_property(value ${target} ${property})
    if(value)
      set_target_properties(${target}-sources PROPERTIES ${property} "${value}")
    endif()
  endforeach()
endfunction()
