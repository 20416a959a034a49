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
  string(REGEX MATCHALL "\n[a-z][a-z/-]*" suites "${listing}")
  string(REPLACE "\n" "" suites "${suites}")
  if(NOT status EQUAL 0 OR NOT suites)
    message(FATAL_ERROR "'${unit} --list-test-suites' failed (${status})")
  endif()
else()
  add_test(unit:not-built "${unit}")
endif()

# A suite is named KIND/SUBJECT. Those of the kind `unit` run once, `device` on each device, and `full` likewise, but
# under the label `full`.
foreach(suite IN LISTS suites)
  if(suite MATCHES "^unit/(.*)")
    add_test("unit:${CMAKE_MATCH_1}" "${unit}" --test-suite=${suite})
    set_tests_properties("unit:${CMAKE_MATCH_1}" PROPERTIES LABELS unit TIMEOUT 900
                         SKIP_REGULAR_EXPRESSION "skipping the suite:")
  endif()
endforeach()

foreach(device emu32 emu64 cuda hip)
  foreach(variant IN LISTS variants)
    string(REGEX REPLACE "/.*" "" stage "${variant}")
    add_device_test(${variant} ${device} ${stage} "${truestep}" verify --variant ${variant} --device ${device})
  endforeach()
  foreach(suite IN LISTS suites)
    if(suite MATCHES "^(device|full)/(.*)")
      add_device_test(${CMAKE_MATCH_2} ${device} ${CMAKE_MATCH_1} "${unit}" --test-suite=${suite})
    endif()
  endforeach()
endforeach()
