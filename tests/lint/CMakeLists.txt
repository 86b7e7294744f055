# clang-tidy supplies Clang's symbols when it loads this.
add_library(riffle_tidy_plugin MODULE own_code.cpp)
target_include_directories(riffle_tidy_plugin SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
target_compile_options(riffle_tidy_plugin PRIVATE -O0)
