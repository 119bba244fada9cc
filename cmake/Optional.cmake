# The libraries that epicore can do without. Each layer that uses one has a small file that takes the place of the
# code which needs it.
#
# find_optional(NAME MODULE LOSS) sets NAME_package to the pkg-config module, or to nothing if it is not there.
function(find_optional name module loss)
  pkg_check_modules(${name} QUIET ${module})
  if(${name}_FOUND)
    set(${name}_package ${module} PARENT_SCOPE)
  else()
    message(WARNING "Building without ${loss}, because ${module} was not found.")
  endif()
endfunction()

# Ubuntu 22.04 has libnats 3.2.
find_optional(nats libnats>=3.4 "the work queue ('worker' and 'ingest --queue')")
# On Debian and Ubuntu, clang's libc++-dev cannot be installed together with GNU libunwind's headers.
find_optional(unwind libunwind-generic "the second unwinder ('analyze --cross-check')")
