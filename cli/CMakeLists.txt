find_package(CLI11 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(riffle ${sources})
target_link_libraries(riffle PRIVATE riffle_extractor riffle_interleave riffle_native riffle_scan riffle_site riffle_suite
  riffle_verdicts riffle_llvm CLI11::CLI11)
riffle_precompile(riffle <nlohmann/json.hpp>)
set_target_properties(riffle PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
# Relocating Clang at each start would cost a hundredth of a small check.
target_link_options(riffle PRIVATE LINKER:-z,pack-relative-relocs)
