cmake_minimum_required(VERSION 3.25)
project(riffle VERSION 0.1.0 DESCRIPTION "A static interleaving analyzer for C++ handler code" LANGUAGES C CXX)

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

add_library(riffle_llvm INTERFACE)
target_include_directories(riffle_llvm SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
target_link_libraries(riffle_llvm INTERFACE LLVM)

add_subdirectory(spec)
add_subdirectory(interleave)
add_subdirectory(extractor)
add_subdirectory(verdicts)
add_subdirectory(cli)
if(BUILD_TESTING)
  add_subdirectory(tests)
endif()
