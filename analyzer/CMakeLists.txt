add_layer(analyzer ABOVE base PACKAGES libelf libdw libunwind-generic capstone jansson libcrypto liblzma libdeflate libzstd
          LIBRARIES iberty)
