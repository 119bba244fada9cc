add_layer(ingest ABOVE rules EMBED *.sql)
