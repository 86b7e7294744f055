include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/riffle)
install(TARGETS riffle riffle_spec_header EXPORT riffleTargets)
install(EXPORT riffleTargets NAMESPACE riffle:: DESTINATION ${package_folder})
write_basic_package_version_file(riffleConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/riffleConfig.cmake cmake/riffleTest.cmake ${PROJECT_BINARY_DIR}/riffleConfigVersion.cmake
        DESTINATION ${package_folder})

add_custom_command(OUTPUT riffle.1 riffle.bash _riffle riffle.fish DEPENDS riffle
  COMMAND riffle manual > riffle.1
  COMMAND riffle completion bash > riffle.bash
  COMMAND riffle completion zsh > _riffle
  COMMAND riffle completion fish > riffle.fish)
add_custom_target(riffle_manual ALL DEPENDS riffle.1)
install(FILES ${PROJECT_BINARY_DIR}/riffle.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${PROJECT_BINARY_DIR}/riffle.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME riffle)
install(FILES ${PROJECT_BINARY_DIR}/_riffle DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions)
install(FILES ${PROJECT_BINARY_DIR}/riffle.fish DESTINATION ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d)
install(FILES README.md CHANGELOG.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The riffle project")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# Clang is linked in, but reads its own headers and the standard library's, and finds the latter by GCC's files.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libclang-common-19-dev, libstdc++-12-dev | libstdc++-dev, libc6-dev")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "clang-19, libclang-rt-19-dev, llvm-19")
include(CPack)
