add_library(riffle_spec STATIC declarations.cpp formula.cpp names.cpp)
target_include_directories(riffle_spec PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(riffle_spec PUBLIC fmt::fmt)

install(DIRECTORY include/ TYPE INCLUDE)
