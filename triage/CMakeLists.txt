add_layer(triage ABOVE epidemiology EMBED *.sql)
