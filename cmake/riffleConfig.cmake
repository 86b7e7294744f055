include(${CMAKE_CURRENT_LIST_DIR}/riffleTargets.cmake)

# Adds the test NAME: riffle with the words of `command`, the target's sources, and then `arguments`.
function(_riffle_add_test caller name target command artifact arguments)
  if(NOT CMAKE_GENERATOR MATCHES "Makefiles|Ninja")
    message(FATAL_ERROR "${caller}(${name}): needs a generator that writes compile_commands.json")
  endif()
  get_target_property(aliased ${target} ALIASED_TARGET)
  if(aliased)
    set(target ${aliased})
  endif()
  set(objects CMakeFiles/${target}.dir/)
  get_property(has_several_configurations GLOBAL PROPERTY GENERATOR_IS_MULTI_CONFIG)
  if(has_several_configurations)
    string(APPEND objects $<CONFIG>/)
  endif()
  set_target_properties(${target} PROPERTIES EXPORT_COMPILE_COMMANDS ON)
  string(MAKE_C_IDENTIFIER ${name} folder)
  add_test(NAME ${name}
    COMMAND ${CMAKE_COMMAND} -DRIFFLE=$<TARGET_FILE:riffle::riffle> -DTARGET=${target} -DOBJECTS=${objects}
            "-DWORDS=${command}" -DARTIFACT=${artifact} "-DARGUMENTS=${arguments}"
            -DBUILD=${CMAKE_BINARY_DIR} -DSCRATCH=${CMAKE_CURRENT_BINARY_DIR}/riffle/${folder}
            -P ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/riffleTest.cmake
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
endfunction()

# riffle_add_check(NAME TARGET target SPEC spec.cpp [SOURCES more.cpp...] [OPTIONS riffle-option...])
#
# Adds a CTest test that checks the target's sources, compiled with the target's flags, under --require-all.
function(riffle_add_check name)
  cmake_parse_arguments(PARSE_ARGV 1 check "" "TARGET;SPEC" "SOURCES;OPTIONS")
  if(NOT TARGET "${check_TARGET}" OR NOT check_SPEC OR check_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "riffle_add_check(${name}): give TARGET, which must exist, and SPEC; then only SOURCES and OPTIONS")
  endif()
  set(arguments ${check_SOURCES} ${check_OPTIONS})
  _riffle_add_test(riffle_add_check ${name} ${check_TARGET} "check;--require-all;${check_SPEC}" verdicts.json "${arguments}")
endfunction()

# riffle_add_scan(NAME TARGET target [BASELINE scan.json] [FACTS facts.cpp] [SOURCES more.hpp...] [OPTIONS riffle-option...])
#
# Adds a CTest test that scans the target's sources, compiled with the target's flags, and fails on a new likely finding.
function(riffle_add_scan name)
  cmake_parse_arguments(PARSE_ARGV 1 scan "" "TARGET;BASELINE;FACTS" "SOURCES;OPTIONS")
  if(NOT TARGET "${scan_TARGET}" OR scan_UNPARSED_ARGUMENTS OR scan_KEYWORDS_MISSING_VALUES MATCHES "BASELINE|FACTS")
    message(FATAL_ERROR "riffle_add_scan(${name}): give TARGET, which must exist; then only BASELINE, FACTS, SOURCES and OPTIONS")
  endif()
  set(command scan)
  if(DEFINED scan_BASELINE)
    list(APPEND command --baseline ${scan_BASELINE})
  endif()
  if(DEFINED scan_FACTS)
    list(APPEND command --facts ${scan_FACTS})
  endif()
  set(arguments ${scan_SOURCES} ${scan_OPTIONS})
  _riffle_add_test(riffle_add_scan ${name} ${scan_TARGET} "${command}" scan.json "${arguments}")
endfunction()
