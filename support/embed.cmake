# The build step of riffle_embed. ENTRIES holds names and paths in turn.
set(rows "")
while(ENTRIES)
  list(POP_FRONT ENTRIES name path)
  file(READ ${path} text)
  string(APPEND rows "{\"${name}\", R\"embedded(${text})embedded\"sv},\n")
endwhile()
string(REGEX MATCH "(.*)::(.*)" parts ${VARIABLE})
file(WRITE embedded.cpp "#include \"support/embedded.hpp\"\nusing namespace std::literals;\n"
  "namespace ${CMAKE_MATCH_1} {\nextern const EmbeddedFiles ${CMAKE_MATCH_2}{\n${rows}};\n}\n")
