add_layer(net ABOVE triage DEFERRED libcurl libxml-2.0)
