add_layer(web ABOVE ingest PACKAGES libmicrohttpd EMBED *.css *.js *.sql *.svg)
