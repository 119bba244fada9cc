cmake_minimum_required(VERSION 3.18)
project(epicore VERSION 0.1.0 LANGUAGES C)

option(EPICORE_TESTS "Build the unit tests (needs cmocka)" OFF)
option(EPICORE_WERROR "Treat compiler warnings as errors" OFF)
option(EPICORE_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(EPICORE_FUZZ "Build the libFuzzer targets (needs clang); implies EPICORE_SANITIZE" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_definitions(_GNU_SOURCE EPICORE_VERSION="${PROJECT_VERSION}")
add_compile_options(-Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes -Wvla
                    -Wno-missing-field-initializers -fno-omit-frame-pointer -fstack-protector-strong)
if(EPICORE_WERROR)
  add_compile_options(-Werror)
endif()
if(EPICORE_SANITIZE OR EPICORE_FUZZ)
  add_compile_definitions(EPICORE_SANITIZED)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
endif()
if(EPICORE_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()

find_package(PkgConfig REQUIRED)
include(cmake/Layers.cmake)
include(cmake/Optional.cmake)

foreach(layer base record analyzer schema rules epidemiology triage net ingest notify host ci web server cli)
  add_subdirectory(${layer})
endforeach()

include(cmake/Install.cmake)

if(EPICORE_TESTS OR EPICORE_FUZZ)
  enable_testing()
  add_subdirectory(tests)
endif()
