add_layer(web ABOVE ingest EMBED *.css *.sql)
