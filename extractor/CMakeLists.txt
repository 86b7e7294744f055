file(GLOB spec_headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/spec/include/riffle/*.hpp)
file(GLOB models CONFIGURE_DEPENDS library/models/*.hpp library/third_party/*.hpp)
riffle_embed(riffle::extractor::kEmbedded
  riffle/ "${spec_headers};${CMAKE_CURRENT_SOURCE_DIR}/library/runtime_unit.hpp" riffle/models/ "${models}" "" ${CMAKE_CURRENT_SOURCE_DIR}/library/coroutine)

add_library(riffle_catalog STATIC catalog.cpp embedded.cpp)
target_link_libraries(riffle_catalog PUBLIC riffle_spec)

find_package(cereal REQUIRED)
file(GLOB cache CONFIGURE_DEPENDS cache/*.cpp)
add_library(riffle_cache STATIC ${cache})
target_link_libraries(riffle_cache PUBLIC riffle_model riffle_support riffle_llvm cereal::cereal)

# All that knows Clang, and what it needs.
file(GLOB frontend CONFIGURE_DEPENDS commands/*.cpp frontend/*.cpp policy/*.cpp preamble/*.cpp sandbox/*.cpp units/*.cpp
  survey/*.cpp writers/conversion_finder.cpp writers/usage.cpp)
add_library(riffle_frontend STATIC ${frontend})
target_link_libraries(riffle_frontend PUBLIC riffle_catalog riffle_cache PRIVATE riffle_llvm clangCodeGen clangTooling Threads::Threads)
target_compile_definitions(riffle_frontend PRIVATE RIFFLE_CLANG="${LLVM_TOOLS_BINARY_DIR}/clang")
target_precompile_headers(riffle_frontend PRIVATE
  <clang/AST/ASTContext.h> <clang/AST/Attr.h> <clang/AST/DeclTemplate.h> <clang/AST/ExprCXX.h>
  <clang/Frontend/CompilerInstance.h> <clang/Sema/Sema.h> <llvm/IR/Module.h> <fmt/format.h>)

file(GLOB sources CONFIGURE_DEPENDS codebase.cpp extractor.cpp pipeline.cpp analysis/*.cpp bind/*.cpp library/*.cpp link/*.cpp lower/*.cpp
  prepare/*.cpp)
list(APPEND sources writers/entries.cpp writers/writers.cpp)
add_library(riffle_extractor STATIC ${sources})
target_link_libraries(riffle_extractor PUBLIC riffle_model PRIVATE riffle_frontend riffle_llvm)
# libstdc++ 12's stable_sort calls a function that it has deprecated.
set_source_files_properties(link/index.cpp PROPERTIES COMPILE_OPTIONS -Wno-deprecated-declarations)
target_precompile_headers(riffle_extractor PRIVATE
  <llvm/IR/IRBuilder.h> <llvm/IR/IntrinsicInst.h> <llvm/IR/Module.h> <fmt/format.h> <map> <set>)
