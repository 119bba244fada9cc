# defer_library(TARGET MODULE) makes TARGET use a pkg-config module's library without linking it.
#
# Loading every library takes longer than analyzing a core, and no process needs them all. So TARGET gets a stub for
# each of the library's functions, and the first call of one loads it (base/deferred.h). Callers need no change, but
# they cannot use the library's variables, nor make a first call where no file may be opened. The stubs exist for x86-64
# and aarch64; elsewhere the library is linked.
function(defer_library target module)
  string(MAKE_C_IDENTIFIER ${module} name)
  pkg_check_modules(${name} REQUIRED IMPORTED_TARGET GLOBAL ${module})
  list(GET ${name}_LINK_LIBRARIES 0 library)
  execute_process(COMMAND ${CMAKE_OBJDUMP} -p ${library} OUTPUT_VARIABLE headers ERROR_QUIET)
  if(NOT CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|aarch64)$" OR NOT headers MATCHES "SONAME +([^ \n]+)")
    target_link_libraries(${target} PUBLIC PkgConfig::${name})
    return()
  endif()
  set(soname ${CMAKE_MATCH_1})
  set_property(GLOBAL APPEND PROPERTY deferred_libraries ${soname})
  get_filename_component(folder ${library} DIRECTORY)
  if(NOT folder IN_LIST CMAKE_C_IMPLICIT_LINK_DIRECTORIES)
    set(soname ${folder}/${soname})
  endif()

  execute_process(COMMAND ${CMAKE_NM} --dynamic --defined-only ${library} OUTPUT_VARIABLE symbols)
  string(REGEX MATCHALL " T (_U|[A-Za-z])[A-Za-z0-9_]*" functions "${symbols}")
  list(REMOVE_DUPLICATES functions)
  list(TRANSFORM functions REPLACE " T (.*)" "DEFERRED_FUNCTION(\\1)\n")
  list(JOIN functions "" stubs)
  file(CONFIGURE OUTPUT ${name}_stubs.c
       CONTENT "#include \"base/deferred.h\"\nDEFERRED_LIBRARY(\"${soname}\")\n${stubs}")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${library})
  target_sources(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${name}_stubs.c)
  # Link-time optimization does not see what assembly defines.
  set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/${name}_stubs.c PROPERTIES COMPILE_OPTIONS -fno-lto)
  target_include_directories(${target} SYSTEM PUBLIC ${${name}_INCLUDE_DIRS})
  target_compile_options(${target} PUBLIC ${${name}_CFLAGS_OTHER})
endfunction()

# The Debian packages that hold the deferred libraries, which dpkg-shlibdeps cannot see.
function(deferred_packages result)
  get_property(sonames GLOBAL PROPERTY deferred_libraries)
  set(packages "")
  foreach(soname IN LISTS sonames)
    execute_process(COMMAND dpkg-query --search */${soname} OUTPUT_VARIABLE owner ERROR_QUIET)
    if(owner MATCHES "^([^: ]+):")
      list(APPEND packages ${CMAKE_MATCH_1})
    endif()
  endforeach()
  list(JOIN packages ", " packages)
  set(${result} "${packages}" PARENT_SCOPE)
endfunction()
