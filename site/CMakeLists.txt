option(RIFFLE_FRONT_END "Build the pages of riffle site and riffle serve, which takes npm and its registry" ON)

set(here ${CMAKE_CURRENT_SOURCE_DIR})
set(built ${CMAKE_CURRENT_BINARY_DIR})
set(assets ${PROJECT_SOURCE_DIR}/docs/verdicts.schema.json)

if(RIFFLE_FRONT_END)
  find_program(NPM npm)
  find_program(NODE node)
  if(NOT NPM OR NOT NODE)
    message(FATAL_ERROR "riffle's pages are built with npm. Install it, or do without riffle site and riffle serve: "
                        "-DRIFFLE_FRONT_END=OFF")
  endif()

  set(packages ${here}/node_modules/.package-lock.json)
  add_custom_command(OUTPUT ${packages}
    COMMAND ${NPM} ci --ignore-scripts --no-audit --no-fund
    DEPENDS package.json package-lock.json WORKING_DIRECTORY ${here})

  file(GLOB_RECURSE scripts CONFIGURE_DEPENDS cards/* pages/palette.css playground/*.ts playground/*.tsx playground/door/*)
  file(GLOB door CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/fixtures/door/*pp)
  set(bundles ${built}/riffle-cards.js ${built}/playground.js)
  add_custom_command(OUTPUT ${bundles}
    COMMAND ${NODE} bundle.mjs pages ${built}
    DEPENDS ${packages} ${scripts} ${door} bundle.mjs tsconfig.json WORKING_DIRECTORY ${here})

  file(GLOB pages CONFIGURE_DEPENDS pages/*.html pages/*.css playground/*.html playground/*.css)
  list(APPEND assets ${bundles} ${pages})
endif()

riffle_embed(riffle::site::kAssets "" "${assets}")

find_package(PkgConfig REQUIRED)
pkg_check_modules(httplib REQUIRED IMPORTED_TARGET cpp-httplib)
find_path(VALIJSON_INCLUDE_DIR valijson/validator.hpp REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp pages/*.cpp playground/server/*.cpp)
add_library(riffle_site STATIC ${sources} embedded.cpp)
target_include_directories(riffle_site SYSTEM PRIVATE ${VALIJSON_INCLUDE_DIR})
target_compile_definitions(riffle_site PRIVATE VALIJSON_USE_EXCEPTIONS=1)
target_link_libraries(riffle_site
  PUBLIC riffle_spec nlohmann_json::nlohmann_json PRIVATE riffle_verdicts riffle_llvm PkgConfig::httplib Threads::Threads)

if(NOT RIFFLE_FRONT_END)
  return()
endif()

set(with_riffle ${CMAKE_COMMAND} -E env RIFFLE=$<TARGET_FILE:riffle> RIFFLE_ROOT=${PROJECT_SOURCE_DIR})
add_custom_target(docs
  COMMAND ${with_riffle} mkdocs build --strict --config-file ${here}/docs/mkdocs.yml --site-dir ${PROJECT_BINARY_DIR}/docs-site
  DEPENDS riffle USES_TERMINAL)

if(BUILD_TESTING)
  file(GLOB test_scripts CONFIGURE_DEPENDS tests/*.ts)
  add_custom_command(OUTPUT ${built}/tests/bench.mjs
    COMMAND ${NODE} bundle.mjs tests ${built}/tests
    DEPENDS ${test_scripts} bundle.mjs WORKING_DIRECTORY ${here})
  add_custom_target(site_tests ALL DEPENDS ${built}/tests/bench.mjs)
  add_dependencies(site_tests riffle_site)
  add_custom_target(site_bench COMMAND ${with_riffle} ${NODE} tests/bench.mjs DEPENDS riffle site_tests USES_TERMINAL)

  list(FILTER test_scripts INCLUDE REGEX "\\.test\\.ts$")
  foreach(script IN LISTS test_scripts)
    cmake_path(GET script STEM name)
    add_test(NAME Site.${name} COMMAND ${with_riffle} ${NODE} tests/${name}.test.mjs)
    set_tests_properties(Site.${name} PROPERTIES TIMEOUT 600)
  endforeach()
endif()
