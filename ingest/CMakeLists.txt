if(NOT nats_package)
  set(unused queue/queue.c queue/consumer.c queue/publish.c queue/enqueue.c queue/outbox.c queue/work.c queue/work_item.c)
endif()
add_layer(ingest ABOVE net DEFERRED liblz4 zlib libarchive ${nats_package} EMBED *.sql EXCEPT ${unused})
