add_layer(ingest ABOVE net PACKAGES libarchive libzstd liblz4 zlib libnats EMBED *.sql)
