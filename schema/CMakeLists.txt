add_layer(schema ABOVE analyzer PACKAGES sqlite3 EMBED *.sql)
