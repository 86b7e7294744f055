find_package(GTest REQUIRED)
include(GoogleTest)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(riffle_tests ${sources})
target_link_libraries(riffle_tests PRIVATE riffle_extractor riffle_interleave riffle_verdicts riffle_llvm GTest::gmock_main)
target_compile_definitions(riffle_tests PRIVATE
  RIFFLE_SOURCE_DIR="${PROJECT_SOURCE_DIR}" RIFFLE_BINARY_DIR="${PROJECT_BINARY_DIR}")
# With libc++ installed, LLVM's include folder holds a cxxabi.h that clashes with libstdc++.
target_compile_definitions(riffle_tests PRIVATE GTEST_HAS_CXXABI_H_=0)
target_compile_options(riffle_tests PRIVATE -O0)
add_dependencies(riffle_tests riffle)

gtest_discover_tests(riffle_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES PROPERTIES TIMEOUT 300)
