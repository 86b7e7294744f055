file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(riffle_support STATIC ${sources})
target_include_directories(riffle_support PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(riffle_support PUBLIC fmt::fmt PRIVATE riffle_llvm Threads::Threads)

# riffle_embed(VARIABLE [PREFIX FILES]...) writes embedded.cpp, which defines that EmbeddedFiles. Each FILES is one list.
function(riffle_embed variable)
  set(entries "")
  set(inputs "")
  foreach(prefix_at RANGE 1 ${ARGC} 2)
    math(EXPR files_at "${prefix_at} + 1")
    if(files_at LESS ARGC)
      foreach(path IN LISTS ARGV${files_at})
        cmake_path(GET path FILENAME name)
        list(APPEND entries "${ARGV${prefix_at}}${name}" ${path})
        list(APPEND inputs ${path})
      endforeach()
    endif()
  endforeach()
  set(script ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/embed.cmake)
  add_custom_command(OUTPUT embedded.cpp
    COMMAND ${CMAKE_COMMAND} -DVARIABLE=${variable} "-DENTRIES=${entries}" -P ${script}
    DEPENDS ${inputs} ${script} VERBATIM)
endfunction()
