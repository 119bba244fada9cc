add_layer(ci ABOVE host)
