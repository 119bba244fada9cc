/* One file of samples, item by item. Apart from epicore's own JSON, the formats hold readings that may not
 * say when or where they were taken: a reading ends where a series comes again, or at a line that is a time.
 */
#pragma once

#include "ingest/samples/exporter.h"

/* Declare one with its first five members. */
struct readings {
    struct sample_import *import;
    const char *name; /* of the file, for messages */
    const char *host; /* from the path or the options; or NULL */
    int64_t time;     /* likewise, for one reading; or 0 */
    int64_t file_time;

    size_t line, taken, refused;
    bool time_used;
    struct arena arena;   /* of `reading` */
    struct arena scratch; /* of one item */
    struct sample reading;
    const char *nodename; /* what its exporter calls its host; or NULL */
    size_t first_line;
    struct map names; /* in `reading` */
    int64_t stated_time;
    char source[SAMPLE_MOST_TEXT]; /* the file that the lines were copied from, if they say */
    char link[SAMPLE_MOST_TEXT];   /* the RDMA device and port that they continue; or "" */
    struct exported exported;
    struct map target_labels;
};

/* Each refuses what it cannot read. Set `line` first. */
void readings_take_object(struct readings *readings, const char *text, size_t size);
void readings_take_line(struct readings *readings, const char *text);
/* Ends the reading, and adds it to the import's batch. */
void readings_finish(struct readings *readings);
void readings_release(struct readings *readings);
#define readings_release_guard readings_release

/* kernel_text.c. Each fills an empty sample, in the scratch arena. */
MUST_CHECK bool read_pressure_line(struct readings *readings, const char *line, struct sample *part,
                                   struct error *error);
MUST_CHECK bool read_rdma_line(struct readings *readings, const char *line, struct sample *part,
                               struct error *error);
MUST_CHECK bool read_rdma_object(struct readings *readings, json_t *port, struct sample *part,
                                 struct error *error);
