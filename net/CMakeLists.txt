add_layer(net ABOVE triage PACKAGES libcurl libxml-2.0)
