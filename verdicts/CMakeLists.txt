file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(riffle_verdicts STATIC ${sources})
target_link_libraries(riffle_verdicts PUBLIC riffle_interleave riffle_support nlohmann_json::nlohmann_json PRIVATE riffle_llvm)
target_compile_definitions(riffle_verdicts PUBLIC RIFFLE_VERSION="${PROJECT_VERSION}")
