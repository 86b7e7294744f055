# The runtime is compiled with the user's code. It is built here only to be checked.
file(GLOB runtime CONFIGURE_DEPENDS runtime/*pp)
add_library(riffle_native_runtime OBJECT ${runtime})

riffle_embed(riffle::native::kRuntimeFiles runtime/ "${runtime}")

file(GLOB compile CONFIGURE_DEPENDS compile/*.cpp)
add_library(riffle_native_compile OBJECT ${compile})
target_link_libraries(riffle_native_compile PRIVATE riffle_frontend riffle_llvm clangCodeGen)
target_compile_definitions(riffle_native_compile PRIVATE RIFFLE_CLANG="${LLVM_TOOLS_BINARY_DIR}/clang")
target_precompile_headers(riffle_native_compile PRIVATE
  <clang/AST/Attr.h> <clang/AST/ExprCXX.h> <clang/Sema/Sema.h> <llvm/IR/Module.h> <fmt/format.h> <filesystem> <map> <set>)

file(GLOB sources CONFIGURE_DEPENDS *.cpp run/*.cpp)
add_library(riffle_native STATIC ${sources} embedded.cpp)
target_link_libraries(riffle_native PUBLIC riffle_verdicts PRIVATE riffle_native_compile riffle_extractor riffle_llvm)
riffle_precompile(riffle_native <nlohmann/json.hpp>)
