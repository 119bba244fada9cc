add_layer(server ABOVE web PACKAGES libmicrohttpd EMBED *.sql)
