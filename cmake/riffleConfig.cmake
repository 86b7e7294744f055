include(${CMAKE_CURRENT_LIST_DIR}/riffleTargets.cmake)

# riffle_add_check(NAME TARGET target SPEC spec.cpp [SOURCES more.cpp...] [OPTIONS riffle-option...])
#
# Adds a CTest test that checks the target's sources, compiled with the target's flags, under --require-all.
function(riffle_add_check name)
  cmake_parse_arguments(PARSE_ARGV 1 check "" "TARGET;SPEC" "SOURCES;OPTIONS")
  if(NOT TARGET "${check_TARGET}" OR NOT check_SPEC OR check_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "riffle_add_check(${name}): give TARGET, which must exist, and SPEC; then only SOURCES and OPTIONS")
  endif()
  if(NOT CMAKE_GENERATOR MATCHES "Makefiles|Ninja")
    message(FATAL_ERROR "riffle_add_check(${name}): needs a generator that writes compile_commands.json")
  endif()
  set_target_properties(${check_TARGET} PROPERTIES EXPORT_COMPILE_COMMANDS ON)
  set(arguments ${check_SPEC} ${check_SOURCES} ${check_OPTIONS})
  string(MAKE_C_IDENTIFIER ${name} folder)
  add_test(NAME ${name}
    COMMAND ${CMAKE_COMMAND} -DRIFFLE=$<TARGET_FILE:riffle::riffle> -DTARGET=${check_TARGET} "-DARGUMENTS=${arguments}"
            -DBUILD=${CMAKE_BINARY_DIR} -DSCRATCH=${CMAKE_CURRENT_BINARY_DIR}/riffle/${folder}
            -P ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/riffleCheck.cmake
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
endfunction()
