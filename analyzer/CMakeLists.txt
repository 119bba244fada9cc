add_layer(analyzer ABOVE record PACKAGES libelf libdw libunwind-generic capstone libcrypto liblzma libdeflate libzstd
          LIBRARIES iberty)
