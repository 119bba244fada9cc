add_layer(epidemiology ABOVE rules EMBED *.sql)
