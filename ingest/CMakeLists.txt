add_layer(ingest ABOVE rules PACKAGES libcurl libarchive libzstd liblz4 zlib libxml-2.0 libnats EMBED *.sql)
