# The warnings that GCC 12 gives of correct code when it optimizes. Each is off only where it is known to be false.
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL GNU OR CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 13)
  return()
endif()

# In `Outer{a(), {}, b()}`, it takes the inner aggregate to be uninitialized where that is destroyed because b() has
# thrown. It has been built by then: `Inner{}` in its place means the same, and gives no warning.
target_compile_options(riffle_extractor PRIVATE -Wno-maybe-uninitialized)
target_compile_options(riffle_interleave PRIVATE -Wno-maybe-uninitialized)

# Where Valijson puts a literal into a std::string, it warns of a branch in which the literal would lie in the string.
set_source_files_properties(site/pages/artifact_file.cpp TARGET_DIRECTORY riffle_site
  PROPERTIES COMPILE_OPTIONS -Wno-restrict)
