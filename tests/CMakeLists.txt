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
riffle_precompile(riffle_tests <gmock/gmock.h> <nlohmann/json.hpp>)
add_dependencies(riffle_tests riffle)

gtest_discover_tests(riffle_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES PROPERTIES TIMEOUT 600)

# These objects come before the library's own copies of them. Those that no worker comes near are left out.
file(GLOB shared_by_workers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/interleave/search/*.cpp)
list(FILTER shared_by_workers EXCLUDE REGEX "/(concrete_values|enumerate|interleavings|pairs|plain_space|probe|recorder)\\.cpp$")
add_executable(riffle_race_test threads/race_test.cpp ${shared_by_workers})
target_link_libraries(riffle_race_test PRIVATE riffle_extractor riffle_interleave nlohmann_json::nlohmann_json GTest::gmock_main)
target_compile_definitions(riffle_race_test PRIVATE RIFFLE_SOURCE_DIR="${PROJECT_SOURCE_DIR}" GTEST_HAS_CXXABI_H_=0)
target_compile_options(riffle_race_test PRIVATE -O1 -fsanitize=thread)
target_link_options(riffle_race_test PRIVATE -fsanitize=thread)
riffle_precompile(riffle_race_test)
add_test(NAME ThreadSanitizer COMMAND riffle_race_test)

add_subdirectory(fuzz)
add_subdirectory(libraries)
add_subdirectory(lint)
add_subdirectory(native)
