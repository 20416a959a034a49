# `cmake --install` makes a bundle: a folder that can be moved anywhere, and in which `ctest` runs. It takes the parts
# that have been built, and the libraries that a bare machine lacks. A GPU's own runtime stays the machine's.
get_property(modules GLOBAL PROPERTY TRUESTEP_MODULES)
list(REMOVE_ITEM modules emulator)

install(TARGETS truestep emulator RUNTIME_DEPENDENCY_SET libraries RUNTIME DESTINATION bin LIBRARY DESTINATION lib/truestep)
install(TARGETS ${modules} LIBRARY DESTINATION lib/truestep OPTIONAL)
if(SKBUILD)
  # Under their plain names, copies of the libraries would displace those of Python. auditwheel renames what it copies.
  if(TARGET python)
    install(TARGETS python LIBRARY DESTINATION .)
  else()
    install(TARGETS cuda LIBRARY DESTINATION lib/truestep COMPONENT cuda EXCLUDE_FROM_ALL)
  endif()
else()
  install(RUNTIME_DEPENDENCY_SET libraries DESTINATION lib/truestep/runtime
          PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread|gcc_s|stdc\\+\\+)\\.so")
endif()
install(PROGRAMS tools/git-bisect DESTINATION bin RENAME truestep-git-bisect)
install(DIRECTORY cases goldens DESTINATION share/truestep)
install(FILES LICENSE README.md DESTINATION share/truestep)
if(TRUESTEP_LICENCES)
  install(DIRECTORY "${TRUESTEP_LICENCES}/" DESTINATION share/truestep/licences)
endif()

if(TARGET capture)
  install(TARGETS capture RUNTIME DESTINATION bin OPTIONAL)
  install(IMPORTED_RUNTIME_ARTIFACTS truestep::mujoco LIBRARY DESTINATION lib/truestep/runtime)
  get_filename_component(mujoco_folder "${MUJOCO_LIBRARY}" DIRECTORY)
  install(DIRECTORY "${mujoco_folder}/plugin" DESTINATION lib/truestep/runtime OPTIONAL)
  install(DIRECTORY "${mujoco_folder}/licenses/" DESTINATION share/truestep/mujoco-licenses OPTIONAL)
endif()

if(TARGET truestep-tests)
  install(TARGETS truestep-tests test-plugin RUNTIME DESTINATION bin OPTIONAL LIBRARY DESTINATION lib/truestep OPTIONAL)
  install(DIRECTORY tests/formats DESTINATION share/truestep/tests)
  install(FILES tests/discover.cmake DESTINATION . RENAME CTestTestfile.cmake)
endif()

# `cpack` makes an archive of the same.
set(CPACK_GENERATOR TGZ)
set(CPACK_STRIP_FILES ON)
set(CPACK_SOURCE_GENERATOR "")
# CPack would first build every module that has a compiler.
set(CMAKE_SKIP_INSTALL_ALL_DEPENDENCY ON)
include(CPack)
