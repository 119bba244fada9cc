add_layer(record ABOVE base DEFERRED jansson DEFERRED yajl)
