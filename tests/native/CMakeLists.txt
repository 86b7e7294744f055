# The native runtime replaces parts of the C and C++ libraries, so the programs that it loads must see its symbols.
file(GLOB runtime_sources CONFIGURE_DEPENDS runtime/*.cpp)
add_executable(riffle_explore ${runtime_sources})
set_target_properties(riffle_explore PROPERTIES ENABLE_EXPORTS ON)
target_compile_features(riffle_explore PRIVATE cxx_std_20)
# A fortified longjmp refuses to change stacks.
target_compile_options(riffle_explore PRIVATE -O2 -U_FORTIFY_SOURCE)
target_link_options(riffle_explore PRIVATE -Wl,-z,now)

find_package(Python3 REQUIRED COMPONENTS Interpreter)
add_test(NAME NativeEvidence
  COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/quick.py $<TARGET_FILE:riffle> $<TARGET_FILE:riffle_explore>)
set_tests_properties(NativeEvidence PROPERTIES COST 40 TIMEOUT 300)
