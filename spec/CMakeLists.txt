add_library(riffle_spec STATIC atoms.cpp declarations.cpp formula.cpp names.cpp)
target_include_directories(riffle_spec PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(riffle_spec PUBLIC fmt::fmt)

# For an editor: riffle::spec.
add_library(riffle_spec_header INTERFACE)
target_include_directories(riffle_spec_header INTERFACE $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_features(riffle_spec_header INTERFACE cxx_std_20)
set_target_properties(riffle_spec_header PROPERTIES EXPORT_NAME spec)
install(DIRECTORY include/ TYPE INCLUDE)
