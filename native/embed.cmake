# Writes OUTPUT, which defines kRuntimeFiles: the files in the folder RUNTIME.
file(WRITE ${OUTPUT} "#include \"native/compile/runtime_files.hpp\"\nnamespace riffle::native {\nconst std::vector<extractor::EmbeddedFile> kRuntimeFiles{\n")
file(GLOB names RELATIVE ${RUNTIME} ${RUNTIME}/*pp)
foreach(name ${names})
  file(READ ${RUNTIME}/${name} text)
  file(APPEND ${OUTPUT} "{\"${name}\", R\"embedded(${text})embedded\"},\n")
endforeach()
file(APPEND ${OUTPUT} "};\n}\n")
