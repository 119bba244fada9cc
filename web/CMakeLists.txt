add_layer(web ABOVE ci EMBED *.css *.js *.sql *.svg)
