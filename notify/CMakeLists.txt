add_layer(notify ABOVE ingest EMBED *.sql)
