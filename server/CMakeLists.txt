add_layer(server ABOVE web DEFERRED libmicrohttpd EMBED *.sql)
