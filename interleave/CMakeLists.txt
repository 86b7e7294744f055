add_library(riffle_model STATIC
  model/approximation.cpp model/arithmetic.cpp model/bytes.cpp model/domain.cpp model/life.cpp model/model.cpp
  model/outline.cpp model/raising.cpp)
target_link_libraries(riffle_model PUBLIC riffle_spec)

find_package(PkgConfig REQUIRED)
pkg_check_modules(Z3 REQUIRED IMPORTED_TARGET z3)

file(GLOB sources CONFIGURE_DEPENDS *.cpp checks/*.cpp machine/*.cpp repair/*.cpp search/*.cpp semantics/*.cpp
  semantics/monitors/*.cpp solver/*.cpp temporal/*.cpp weak/*.cpp)
add_library(riffle_interleave STATIC ${sources})
target_link_libraries(riffle_interleave PUBLIC riffle_model Threads::Threads PRIVATE PkgConfig::Z3)
riffle_precompile(riffle_interleave)
