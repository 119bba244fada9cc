if(unwind_package)
  set(unused unwind/libunwind_absent.c)
else()
  set(unused unwind/libunwind_check.c)
endif()
add_layer(analyzer ABOVE record PACKAGES libdeflate
          DEFERRED libelf libdw ${unwind_package} capstone liblzma libzstd libseccomp LIBRARIES iberty EXCEPT ${unused})
