# One program for each unit/LAYER/test_*.c and each fuzz/fuzz_*.c.
if(EPICORE_TESTS)
  pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)
  file(GLOB_RECURSE units CONFIGURE_DEPENDS unit/test_*.c)
  foreach(source IN LISTS units)
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} ${source})
    target_include_directories(${name} PRIVATE unit)
    target_link_libraries(${name} PRIVATE epicore_cli PkgConfig::cmocka)
    add_test(NAME ${name} COMMAND ${name})
  endforeach()
endif()

file(GLOB fuzzers CONFIGURE_DEPENDS fuzz/fuzz_*.c)
foreach(source IN LISTS fuzzers)
  get_filename_component(name ${source} NAME_WE)
  if(EPICORE_FUZZ)
    add_executable(${name} ${source})
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  else()
    # Compiled but not linked, so that the warnings and clang-tidy see it.
    add_library(${name} OBJECT ${source})
  endif()
  target_link_libraries(${name} PRIVATE epicore_cli)
endforeach()

# What stands in for an optional library is compiled in any case, so that the warnings and clang-tidy see it.
add_library(substitutes OBJECT ../analyzer/unwind/libunwind_absent.c ../cli/queue/absent.c)
target_link_libraries(substitutes PRIVATE epicore_cli)

add_library(known_leaks OBJECT known_leaks.c)
if(EPICORE_SANITIZE OR EPICORE_FUZZ)
  target_sources(epicore PRIVATE $<TARGET_OBJECTS:known_leaks>)
endif()
