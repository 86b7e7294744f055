file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(riffle_scan STATIC ${sources})
target_link_libraries(riffle_scan PUBLIC riffle_extractor riffle_verdicts PRIVATE riffle_llvm)
target_precompile_headers(riffle_scan REUSE_FROM riffle_verdicts)
