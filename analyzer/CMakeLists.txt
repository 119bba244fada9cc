if(unwind_package)
  set(unused unwind/libunwind_absent.c)
else()
  set(unused unwind/libunwind_check.c)
endif()
add_layer(analyzer ABOVE record PACKAGES libelf libdw ${unwind_package} libcrypto liblzma libdeflate libzstd libseccomp
          DEFERRED capstone LIBRARIES iberty EXCEPT ${unused})
