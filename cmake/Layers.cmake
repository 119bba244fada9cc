# add_layer(NAME [ABOVE LAYER] [PACKAGES pkg-config names...] [LIBRARIES ...] [EMBED globs...])
#
# Makes the static library epicore_NAME from every .c file under the current folder. The source root
# is on no include path: each layer is reached through a folder that holds only a link to it, so a file
# can include its own layer and those above, and nothing else.
#
# Files that match EMBED become `const struct asset NAME_assets[]` (base/asset.h).
function(add_layer name)
  cmake_parse_arguments(ARG "" "ABOVE" "PACKAGES;LIBRARIES;EMBED" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
  list(FILTER sources EXCLUDE REGEX "/cli/main\\.c$")

  set(embedded "")
  if(ARG_EMBED)
    file(GLOB_RECURSE embedded CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${ARG_EMBED})
    set(table ${CMAKE_CURRENT_BINARY_DIR}/${name}_assets.c)
    list(JOIN embedded "\n" listing)
    file(CONFIGURE OUTPUT ${table}.list CONTENT "${listing}\n")
    add_custom_command(
      OUTPUT ${table}
      COMMAND ${CMAKE_COMMAND} -DNAME=${name} -DTABLE=${table} -P ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake
      WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
      DEPENDS ${embedded} ${table}.list ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake)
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
  target_link_libraries(epicore_${name} PUBLIC ${ARG_LIBRARIES})
endfunction()
