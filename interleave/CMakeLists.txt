add_library(riffle_model STATIC
  model/approximation.cpp model/arithmetic.cpp model/bytes.cpp model/domain.cpp model/life.cpp model/model.cpp
  model/outline.cpp model/raising.cpp)
target_link_libraries(riffle_model PUBLIC riffle_spec)

file(GLOB sources CONFIGURE_DEPENDS *.cpp checks/*.cpp machine/*.cpp repair/*.cpp search/*.cpp semantics/*.cpp
  semantics/monitors/*.cpp temporal/*.cpp)
add_library(riffle_interleave STATIC ${sources})
target_link_libraries(riffle_interleave PUBLIC riffle_model Threads::Threads)
riffle_precompile(riffle_interleave)
