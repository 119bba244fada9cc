add_layer(record ABOVE base PACKAGES jansson DEFERRED yajl)
