# add_layer(NAME [ABOVE LAYER] [PACKAGES pkg-config names...] [DEFERRED the same...] [LIBRARIES ...]
#           [EMBED globs...] [EXCEPT files...])
#
# Makes the static library epicore_NAME from every .c file under the current folder. The source root
# is on no include path: each layer is reached through a folder that holds only a link to it, so a file
# can include its own layer and those above, and nothing else.
#
# With EPICORE_TESTS, each layer is also linked by itself, with only what it declares. So the build fails if it calls
# a layer below it, or a library of one, such as SQLite in the analyzer.
#
# A DEFERRED package is loaded when it is first used (Deferred.cmake).
#
# Files that match EMBED become `const struct asset NAME_assets[]` (base/asset.h).
function(add_layer name)
  cmake_parse_arguments(ARG "" "ABOVE" "PACKAGES;DEFERRED;LIBRARIES;EMBED;EXCEPT" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
  foreach(file IN LISTS ARG_EXCEPT)
    list(REMOVE_ITEM sources ${CMAKE_CURRENT_SOURCE_DIR}/${file})
  endforeach()
  if(ARG_EMBED)
    set(table ${CMAKE_CURRENT_BINARY_DIR}/${name}_assets.c)
    embed_files(${name} ${table} ${ARG_EMBED})
    list(APPEND sources ${table})
  endif()

  set(view ${PROJECT_BINARY_DIR}/include/${name}.d)
  file(MAKE_DIRECTORY ${view})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${view}/${name} SYMBOLIC)

  add_library(epicore_${name} STATIC ${sources})
  target_include_directories(epicore_${name} PUBLIC ${view})
  if(ARG_ABOVE)
    target_link_libraries(epicore_${name} PUBLIC epicore_${ARG_ABOVE})
  endif()
  if(ARG_PACKAGES)
    pkg_check_modules(${name}_packages REQUIRED IMPORTED_TARGET GLOBAL ${ARG_PACKAGES})
    target_link_libraries(epicore_${name} PUBLIC PkgConfig::${name}_packages)
  endif()
  foreach(module IN LISTS ARG_DEFERRED)
    defer_library(epicore_${name} ${module})
  endforeach()
  target_link_libraries(epicore_${name} PUBLIC ${ARG_LIBRARIES})
  if(EPICORE_TESTS AND NOT EPICORE_SANITIZE AND NOT EPICORE_FUZZ)
    link_alone(${name})
  endif()
endfunction()

function(embed_files name table)
  file(GLOB_RECURSE embedded CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${ARGN})
  list(JOIN embedded "\n" listing)
  file(CONFIGURE OUTPUT ${table}.list CONTENT "${listing}\n")
  add_custom_command(
    OUTPUT ${table}
    COMMAND ${CMAKE_COMMAND} -DNAME=${name} -DTABLE=${table} -P ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
    DEPENDS ${embedded} ${table}.list ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake)
endfunction()

function(link_alone name)
  file(CONFIGURE OUTPUT alone.c CONTENT "int main(void) { return 0; }\n")
  add_executable(${name}_alone ${CMAKE_CURRENT_BINARY_DIR}/alone.c)
  target_link_options(${name}_alone PRIVATE
                      LINKER:--strip-all,--no-gc-sections,--whole-archive,$<TARGET_FILE:epicore_${name}>,--no-whole-archive)
  target_link_libraries(${name}_alone PRIVATE epicore_${name})
endfunction()
