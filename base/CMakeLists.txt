add_layer(base LIBRARIES m)
