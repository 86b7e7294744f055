# The test that riffle_add_check or riffle_add_scan adds. A file may belong to several targets, so riffle gets only this
# one's commands, which are those that write to the folder OBJECTS.
cmake_minimum_required(VERSION 3.20)

file(READ "${BUILD}/compile_commands.json" rest)
string(REGEX REPLACE "[.+]" "\\\\\\0" pattern "${OBJECTS}")
set(commands "")
set(sources "")
# CMake writes a member a line. To index the whole as JSON would parse it again for each entry.
while(rest MATCHES "\n{\n[^\n]*\n[^\n]*${pattern}[^\n]*(\n [^\n]*)*\n}")
  set(entry "${CMAKE_MATCH_0}")
  string(FIND "${rest}" "${entry}" start)
  math(EXPR start "${start} + 1")
  string(SUBSTRING "${rest}" ${start} -1 rest)
  string(JSON source GET "${entry}" file)
  if(source MATCHES "\\.(c|C|cc|cpp|cxx|c\\+\\+)$" AND NOT source MATCHES "/cmake_pch\\.")
    string(APPEND commands ",${entry}")
    if(source MATCHES "/Unity/unity_[^/]*$")
      file(STRINGS "${source}" source REGEX "^#include \".*\"$" ENCODING UTF-8)
      list(TRANSFORM source REPLACE "^#include \"(.*)\"$" "\\1")
    endif()
    list(APPEND sources "${source}")
  endif()
endwhile()
if(NOT sources)
  message(FATAL_ERROR "${TARGET} compiles no C or C++ source")
endif()
string(SUBSTRING "${commands}" 1 -1 commands)
file(WRITE "${SCRATCH}/compile_commands.json" "[${commands}\n]\n")

execute_process(
  COMMAND "${RIFFLE}" ${WORDS} -p "${SCRATCH}" --output "${SCRATCH}/${ARTIFACT}" ${sources} ${ARGUMENTS}
  RESULT_VARIABLE status)
if(NOT status EQUAL 0)
  message(FATAL_ERROR "riffle exited with ${status}")
endif()
