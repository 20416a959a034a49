# CTest runs this script to ask the programs for their tests, so a new variant or suite needs no entry here.
# It serves the build tree, which sets `root` and `models`, and is the CTestTestfile.cmake of a bundle.
if(NOT DEFINED root)
  # CTest works in the bundle's folder, but sets no variable that names it.
  execute_process(COMMAND pwd OUTPUT_VARIABLE root OUTPUT_STRIP_TRAILING_WHITESPACE)
  set(models "${root}/models")
endif()
if(DEFINED ENV{TRUESTEP_MODELS})
  set(models "$ENV{TRUESTEP_MODELS}")
endif()
set(truestep "${root}/bin/truestep")
set(unit "${root}/bin/truestep-tests")

execute_process(COMMAND "${truestep}" list variants OUTPUT_VARIABLE listing RESULT_VARIABLE status)
string(REGEX MATCHALL "\n[a-z-]+/[^ ]+" variants "${listing}")
string(REPLACE "\n" "" variants "${variants}")
if(NOT status EQUAL 0 OR NOT variants)
  message(FATAL_ERROR "'${truestep} list variants' failed (${status}); is it built?")
endif()

# TRUESTEP_REQUIRE_GPU is 1 for a card of either kind, or else cuda or hip.
set(required "$ENV{TRUESTEP_REQUIRE_GPU}")
if(required STREQUAL "1")
  execute_process(COMMAND "${truestep}" list devices OUTPUT_VARIABLE devices)
  if(NOT devices MATCHES "\n(cuda|hip)[:0-9]* +yes")
    set(required "cuda hip")
  endif()
endif()

function(add_device_test name device labels)
  add_test("${device}:${name}" ${ARGN})
  set(kind gpu)
  if(device MATCHES "^emu")
    set(kind emulator)
  endif()
  set_tests_properties("${device}:${name}" PROPERTIES LABELS "${labels};${device};${kind}" TIMEOUT 1800
                       ENVIRONMENT "TRUESTEP_TEST_DEVICE=${device};TRUESTEP_MODELS=${models}")
  if(labels MATCHES full)
    set_tests_properties("${device}:${name}" PROPERTIES TIMEOUT 3600)
  endif()
  if(kind STREQUAL gpu)
    set_tests_properties("${device}:${name}" PROPERTIES RESOURCE_GROUPS gpus:1)
  endif()
  set(skips "skipping the suite:")
  # Only a missing card is a skip. One that fails exits with the same status, and fails the test.
  if(NOT required MATCHES "${device}")
    list(APPEND skips "truestep: device not present: ${device}")
  endif()
  set_tests_properties("${device}:${name}" PROPERTIES SKIP_REGULAR_EXPRESSION "${skips}")
endfunction()

set(suites "")
if(EXISTS "${unit}")
  execute_process(COMMAND "${unit}" --list-test-suites OUTPUT_VARIABLE listing RESULT_VARIABLE status)
  string(REGEX MATCHALL "\n[a-z][a-z0-9/-]*" suites "${listing}")
  string(REPLACE "\n" "" suites "${suites}")
  if(NOT status EQUAL 0 OR NOT suites)
    message(FATAL_ERROR "'${unit} --list-test-suites' failed (${status})")
  endif()
else()
  add_test(unit:not-built "${unit}")
endif()

# A suite is named KIND/SUBJECT. Those of the kind `unit` run once, and `once` too, but under the label `full`.
# `device` runs on each device, `full` likewise under the label `full`, and `long` on each GPU under the label `long`.
foreach(suite IN LISTS suites)
  if(suite MATCHES "^(unit|once)/(.*)")
    string(REPLACE once "unit;full" labels "${CMAKE_MATCH_1}")
    add_test("unit:${CMAKE_MATCH_2}" "${unit}" --test-suite=${suite})
    set_tests_properties("unit:${CMAKE_MATCH_2}" PROPERTIES LABELS "${labels}" TIMEOUT 1800
                         SKIP_REGULAR_EXPRESSION "skipping the suite:")
  endif()
endforeach()

# These put the phases of other solvers together in another way. Without a GPU the slice runs them, and the whole library
# can wait for the full run.
set(solvers_of_shared_phases
    "^solve/(auto|cg-coop.*|cg-warp-graph|graph-device-counter|lifted|monolith-wave64|parallel-init|split)$")

foreach(device emu32 emu64 cuda hip)
  # A baseline is recorded only if both emulators give its bits, so the second can wait for the full run.
  set(slow "")
  if(device STREQUAL "emu64")
    set(slow ";full")
    add_device_test(slice ${device} device "${truestep}" verify workshop_implicit row_types_n35 forests_n131 --device ${device})
  endif()
  foreach(variant IN LISTS variants)
    string(REGEX REPLACE "/.*" "" stage "${variant}")
    set(labels "${stage}${slow}")
    if(device STREQUAL "emu32" AND variant MATCHES "${solvers_of_shared_phases}")
      list(APPEND labels full)
    endif()
    add_device_test(${variant} ${device} "${labels}" "${truestep}" verify --variant ${variant} --device ${device})
  endforeach()
  foreach(suite IN LISTS suites)
    if(suite MATCHES "^long/" AND device MATCHES "^emu")
      continue()
    elseif(suite MATCHES "^(device|full|long)/(.*)")
      add_device_test(${CMAKE_MATCH_2} ${device} "${CMAKE_MATCH_1}${slow}" "${unit}" --test-suite=${suite})
    endif()
  endforeach()
endforeach()
