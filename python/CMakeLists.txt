# The Python module. In the build tree, build/python is a folder for PYTHONPATH.
if(NOT nanobind_FOUND)
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS core/*.cpp)
nanobind_add_module(python STABLE_ABI NB_SUPPRESS_WARNINGS ${sources})
set(package "${PROJECT_BINARY_DIR}/python/truestep")
set_target_properties(python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY "${package}"
                      INSTALL_RPATH "")
target_link_libraries(python PRIVATE truestep-commands)
# Nothing of ours may meet the like of another package in the process.
target_link_options(python PRIVATE LINKER:--exclude-libs,ALL)
add_dependencies(python truestep)
truestep_compile_in_units(python)

# As in a wheel, the package's folder is also the installation.
file(MAKE_DIRECTORY "${package}")
# The program starts engines with this Python.
file(WRITE "${PROJECT_BINARY_DIR}/python/interpreter" "${Python_EXECUTABLE}")
file(GLOB parts CONFIGURE_DEPENDS truestep/*.py truestep/*.pyi truestep/py.typed truestep/accuracy truestep/adapters
     truestep/recorder)
foreach(part IN LISTS parts ITEMS "${PROJECT_BINARY_DIR}/bin" "${PROJECT_BINARY_DIR}/lib" "${PROJECT_BINARY_DIR}/share")
  get_filename_component(name "${part}" NAME)
  file(CREATE_LINK "${part}" "${package}/${name}" SYMBOLIC)
endforeach()
