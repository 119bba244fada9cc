add_layer(base PACKAGES libcrypto LIBRARIES m)
