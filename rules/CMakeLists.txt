add_layer(rules ABOVE schema EMBED *.rule *.list *.sql)
