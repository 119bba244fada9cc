add_layer(ingest ABOVE rules PACKAGES libcurl libarchive libzstd zlib libxml-2.0 EMBED *.sql)
