# For projects that have kernels of their own. See docs/plugins.md.

# truestep_add_plugin(NAME SOURCE...) builds NAME.so.
function(truestep_add_plugin name)
  add_library(${name} MODULE ${ARGN})
  set_target_properties(${name} PROPERTIES PREFIX "" C_VISIBILITY_PRESET hidden CXX_VISIBILITY_PRESET hidden
                        CUDA_VISIBILITY_PRESET hidden)
  target_link_libraries(${name} PRIVATE truestep::abi)
endfunction()

# truestep_add_tests(NAME VARIANTS STAGE/VARIANT... [CASES CASE...] [ROLLOUTS CASE...] [STEPS N])
#
# A test that verifies each variant of the plug-in NAME, and one for each of ROLLOUTS with the variant in the pipeline
# `plain`. Without a card they are skipped, unless TRUESTEP_REQUIRE_GPU is set when the project is configured.
function(truestep_add_tests name)
  cmake_parse_arguments(PARSE_ARGV 1 given "" STEPS "VARIANTS;CASES;ROLLOUTS")
  if(NOT given_VARIANTS OR given_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "usage: truestep_add_tests(NAME VARIANTS STAGE/VARIANT... [CASES ...] [ROLLOUTS ...] [STEPS N])")
  endif()
  if(NOT given_STEPS)
    set(given_STEPS 200)
  endif()
  set(plugin --plugin $<TARGET_FILE:${name}>)
  foreach(variant IN LISTS given_VARIANTS)
    set(tests verify:${variant})
    add_test(NAME verify:${variant} COMMAND truestep::truestep verify ${given_CASES} --variant ${variant} ${plugin})
    string(REPLACE "/" "=" override ${variant})
    foreach(scene IN LISTS given_ROLLOUTS)
      get_filename_component(short ${scene} NAME_WE)
      list(APPEND tests rollout:${variant}:${short})
      add_test(NAME rollout:${variant}:${short}
               COMMAND truestep::truestep rollout ${scene} --pipeline plain,${override} --steps ${given_STEPS} ${plugin})
    endforeach()
    set_tests_properties(${tests} PROPERTIES LABELS truestep RESOURCE_GROUPS gpus:1)
    if(NOT DEFINED ENV{TRUESTEP_REQUIRE_GPU})
      set_tests_properties(${tests} PROPERTIES SKIP_REGULAR_EXPRESSION "truestep: device not present")
    endif()
  endforeach()
endfunction()
