# Writes OUTPUT, which defines kAssets from the list FILES.
set(entries "")
foreach(path IN LISTS FILES)
  cmake_path(GET path FILENAME name)
  file(READ ${path} text)
  string(APPEND entries "{\"${name}\", R\"embedded(${text})embedded\"sv},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"site/assets.hpp\"\nusing namespace std::literals;\n"
  "const std::map<std::string_view, std::string_view> riffle::site::kAssets{\n${entries}};\n")
