cmake_minimum_required(VERSION 3.25)
project(riffle VERSION 0.2.0 DESCRIPTION "A static interleaving analyzer for C++ handler code" LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

include(GNUInstallDirs)
include(CTest)

find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(Threads REQUIRED)
find_package(Clang 19.1 REQUIRED CONFIG HINTS /usr/lib/llvm-19)

add_compile_options(-Wall -Wextra -Wno-missing-field-initializers)

# riffle_precompile(TARGET [HEADER...]): the standard headers that most sources use, and these others. They cost more to
# parse than a source does, for the compiler and for clang-tidy. None is riffle's own, so no edit rebuilds them.
function(riffle_precompile target)
  target_precompile_headers(${target} PRIVATE <algorithm> <chrono> <deque> <filesystem> <functional> <map> <memory>
    <optional> <set> <span> <string> <unordered_map> <variant> <vector> <fmt/format.h> ${ARGN})
endfunction()

add_library(riffle_llvm INTERFACE)
target_include_directories(riffle_llvm SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
# Static archives: loading the shared libraries costs a tenth of a small check's time, and half of its memory.
llvm_map_components_to_libnames(llvm_archives
  Coverage FrontendDriver FrontendHLSL FrontendOpenMP Linker Option Passes WindowsDriver)
target_link_libraries(riffle_llvm INTERFACE ${llvm_archives})
target_link_options(riffle_llvm INTERFACE LINKER:--gc-sections LINKER:--as-needed)
list(FILTER CLANG_EXPORTED_TARGETS INCLUDE REGEX "^clang[A-Z]")
foreach(library IN LISTS CLANG_EXPORTED_TARGETS)
  get_target_property(needs ${library} INTERFACE_LINK_LIBRARIES)
  if("LLVM" IN_LIST needs)
    list(TRANSFORM needs REPLACE "^LLVM$" riffle_llvm)
    set_target_properties(${library} PROPERTIES INTERFACE_LINK_LIBRARIES "${needs}")
  endif()
endforeach()

add_subdirectory(support)
add_subdirectory(spec)
add_subdirectory(interleave)
add_subdirectory(extractor)
add_subdirectory(verdicts)
add_subdirectory(scan)
add_subdirectory(native)
add_subdirectory(suite)
add_subdirectory(site)
add_subdirectory(cli)
include(cmake/false_warnings.cmake)
include(cmake/packaging.cmake)
if(BUILD_TESTING)
  add_subdirectory(tests)
endif()
