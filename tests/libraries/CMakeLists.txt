find_package(Python3 REQUIRED COMPONENTS Interpreter)
add_test(NAME LibraryModels
  COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/compare.py $<TARGET_FILE:riffle> --libraries libstdc++ --seeds 1)
add_test(NAME LibraryModelsOnLibcxx
  COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/compare.py $<TARGET_FILE:riffle> --libraries libc++ --only-local --seeds 1)
# The longest tests have a cost, so that they start first.
set_tests_properties(LibraryModels LibraryModelsOnLibcxx
  PROPERTIES COST 90 TIMEOUT 600 ENVIRONMENT PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/native)
add_test(NAME ThirdPartyModels
  COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/compare.py $<TARGET_FILE:riffle> --third-party --only-local --seeds 1)
set_tests_properties(ThirdPartyModels PROPERTIES COST 20 TIMEOUT 600 ENVIRONMENT PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/native)
