#include "web/pages/live/errands.h"

#include "ingest/inquiry/inquiry.h"

enum { MOST_ROWS = 1000, MOST_CELLS = 50000, MOST_BYTES = 2 << 20, MOST_CSV_ROWS = 1000000 };
#define MOST_COHORT_BYTES (256 * MIB)

static json_t *inquire(const struct inquiry *inquiry, struct error *error)
{
    GUARD(buffer_release) struct buffer text = {.limit = MOST_COHORT_BYTES};
    if (!inquiry_run(inquiry, &text, error))
        return NULL;
    json_t *answer = json_loads(buffer_text(&text), 0, NULL);
    if (!answer)
        error_set(error, "The answer cannot be read.");
    return answer;
}

json_t *errand_query(struct website *website, const char *sql, struct error *error)
{
    int64_t began = time_monotonic();
    json_t *result = inquire(&(struct inquiry){store_path(website->store), sql, INQUIRY_ROWS, website->redact,
                                               MOST_ROWS, MOST_CELLS, MOST_BYTES},
                             error);
    if (!result)
        return NULL;
    json_object_set(result, "cut", json_object_get(result, "truncated"));
    json_object_set_new(result, "milliseconds", json_integer((time_monotonic() - began) / 1000));
    return result;
}

bool errand_csv(struct website *website, const char *sql, struct buffer *out, struct error *error)
{
    return inquiry_run(&(struct inquiry){store_path(website->store), sql, INQUIRY_CSV, website->redact,
                                         MOST_CSV_ROWS, UINT64_MAX, out->limit},
                       out, error);
}

json_t *errand_study(struct website *website, const char *where, struct error *error)
{
    return inquire(&(struct inquiry){store_path(website->store), where, INQUIRY_COHORT, website->redact,
                                     .most_bytes = MOST_COHORT_BYTES, .window = ALL_TIME},
                   error);
}
