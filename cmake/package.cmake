# What find_package(truestep) finds, in an installation and in the build tree alike.
include(CMakePackageConfigHelpers)
set(folder lib/cmake/truestep)
write_basic_package_version_file("${PROJECT_BINARY_DIR}/${folder}/truestepConfigVersion.cmake" COMPATIBILITY AnyNewerVersion)
configure_file(cmake/truestepConfig.cmake "${folder}/truestepConfig.cmake" COPYONLY)
configure_file(cmake/plugins.cmake "${folder}/plugins.cmake" COPYONLY)
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/include" "${PROJECT_BINARY_DIR}/include" SYMBOLIC)
install(DIRECTORY "${PROJECT_BINARY_DIR}/${folder}" DESTINATION lib/cmake)
install(DIRECTORY include DESTINATION .)
install(DIRECTORY examples DESTINATION share/truestep PATTERN __pycache__ EXCLUDE)

# The same names, for a project that adds this one with FetchContent.
add_library(truestep-abi INTERFACE)
target_include_directories(truestep-abi INTERFACE "${PROJECT_SOURCE_DIR}/include")
add_library(truestep::abi ALIAS truestep-abi)
add_executable(truestep::truestep ALIAS truestep)
include(cmake/plugins.cmake)
