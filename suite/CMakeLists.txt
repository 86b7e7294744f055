file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(riffle_suite STATIC ${sources})
target_link_libraries(riffle_suite PUBLIC riffle_verdicts PRIVATE riffle_llvm)
