add_layer(base DEFERRED libcrypto nettle LIBRARIES m unistring ${CMAKE_DL_LIBS})
set_source_files_properties(deferred.c PROPERTIES COMPILE_OPTIONS -fno-lto)
