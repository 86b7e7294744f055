add_library(riffle_fuzzed OBJECT parsers.cpp)
target_link_libraries(riffle_fuzzed PUBLIC riffle_suite)
target_compile_options(riffle_fuzzed PRIVATE -O1)

# For a build tree whose flags have -fsanitize=fuzzer-no-link.
add_executable(riffle_fuzz EXCLUDE_FROM_ALL)
target_link_libraries(riffle_fuzz PRIVATE riffle_fuzzed)
target_link_options(riffle_fuzz PRIVATE -fsanitize=fuzzer)
