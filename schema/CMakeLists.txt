add_layer(schema ABOVE analyzer DEFERRED sqlite3 EMBED *.sql)
