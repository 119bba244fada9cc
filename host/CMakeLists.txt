add_layer(host ABOVE notify EMBED *.sql)
