add_layer(analyzer ABOVE base PACKAGES libelf libdw capstone jansson libcrypto liblzma LIBRARIES iberty)
