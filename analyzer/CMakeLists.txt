if(unwind_package)
  set(unused unwind/libunwind_absent.c)
else()
  set(unused unwind/libunwind_check.c)
endif()
add_layer(analyzer ABOVE record PACKAGES libdeflate
          DEFERRED libelf libdw ${unwind_package} liblzma libzstd libseccomp LIBRARIES iberty Zydis EXCEPT ${unused})

# arch/aarch64_code.c says why Capstone's static library is preferred.
pkg_check_modules(capstone REQUIRED capstone)
find_library(capstone_archive libcapstone.a HINTS ${capstone_LIBDIR})
if(capstone_archive)
  target_include_directories(epicore_analyzer SYSTEM PUBLIC ${capstone_INCLUDE_DIRS})
  target_link_libraries(epicore_analyzer PUBLIC ${capstone_archive})
else()
  defer_library(epicore_analyzer capstone)
endif()
