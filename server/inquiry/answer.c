#include "server/inquiry/answer.h"

#include "epidemiology/study/condition.h"
#include "schema/rows/write.h"
#include "schema/user_sql.h"
#include "schema/user_sql_cell.h"
#include "server/inquiry/inquiry.h"

#include <inttypes.h>

static int append_text(const char *bytes, size_t size, void *out)
{
    return buffer_append(out, bytes, size) ? 0 : -1;
}

static void append_json(struct buffer *out, json_t *value)
{
    json_dump_callback(value, append_text, out, JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
    json_decref(value);
}

static void append_json_row(struct buffer *out, const struct query *query, bool first)
{
    buffer_append_text(out, first ? "[" : ",[");
    for (int column = 0; column < sqlite3_column_count(query->statement) && !out->overflowed; column++) {
        buffer_append_text(out, column ? "," : "");
        append_json(out, row_cell_json(query, column));
    }
    buffer_append_text(out, "]");
}

static void append_head(struct buffer *out, const char *const *names, bool csv)
{
    if (csv) {
        csv_append_names(out, names);
        return;
    }
    buffer_append_text(out, "{\"columns\":[");
    for (; *names; names++) {
        append_json(out, json_string(*names));
        buffer_append_text(out, names[1] ? "," : "],\"rows\":[");
    }
}

/* False if rows were left out. */
static bool append_rows(struct buffer *out, struct query *query, const struct inquiry *inquiry)
{
    uint64_t columns = (uint64_t)sqlite3_column_count(query->statement);
    for (uint64_t count = 1; query_next(query); count++) {
        size_t before = out->size;
        if (inquiry->kind == INQUIRY_CSV)
            csv_append_row(out, query);
        else
            append_json_row(out, query, count == 1);
        if (count > inquiry->most_rows || count * columns > inquiry->most_cells ||
            out->size > inquiry->most_bytes || out->overflowed) {
            buffer_truncate(out, before);
            return false;
        }
    }
    return true;
}

static bool answer_query(struct store *store, const struct inquiry *inquiry, struct buffer *out,
                         struct error *error)
{
    GUARD(arena_release) struct arena arena = {0};
    GUARD(query_end) struct query query = {0};
    bool csv = inquiry->kind == INQUIRY_CSV;
    if (!user_query_start(store, inquiry->sql, &query, NULL, error))
        return false;
    append_head(out, row_names(&query, &arena), csv);
    bool whole = append_rows(out, &query, inquiry);
    if (!user_query_finish(&query, error))
        return false;
    if (!csv)
        return buffer_printf(out, "],\"truncated\":%s}\n", whole ? "false" : "true");
    return whole || failure(error,
                            "the answer passes the limit of %" PRIu64 " MiB or %" PRIu64
                            " rows; add a LIMIT, or use 'epicore sql --csv'",
                            inquiry->most_bytes / MIB, inquiry->most_rows);
}

static enum inquiry_outcome answer(const struct inquiry *inquiry, const char *database, struct buffer *out,
                                   struct error *error)
{
    user_sql_cap_memory();
    GUARD(store_close) struct store *store = store_open(database, STORE_EXISTING, error);
    if (!store)
        return INQUIRY_BROKEN;
    GUARD(user_sql_leave) struct user_sql_cell cell;
    if (!user_sql_enter(&cell, store, inquiry->disclosure, error))
        return INQUIRY_BROKEN;
    if (inquiry->kind == INQUIRY_CONDITION ? condition_evaluate(store, inquiry->sql, out, error)
                                           : answer_query(store, inquiry, out, error))
        return INQUIRY_ANSWERED;
    user_sql_explain(&cell, error);
    return INQUIRY_REFUSED;
}

void inquiry_answer(struct channel *channel, struct cursor *body)
{
    struct inquiry inquiry;
    struct error error;
    cursor_read(body, &inquiry, sizeof inquiry);
    const char *database = take_text(body);
    inquiry.sql = take_text(body);
    if (!database || !inquiry.sql)
        return;
    /* There is room for the head and the end, whatever the rows take. */
    GUARD(buffer_release) struct buffer out = {.limit = inquiry.most_bytes + MIB};
    uint8_t outcome = answer(&inquiry, database, &out, &error);
    struct buffer *reply = channel_begin(channel, MESSAGE_FINISHED);
    buffer_append(reply, &outcome, 1);
    if (outcome == INQUIRY_ANSWERED)
        buffer_append(reply, out.data, out.size);
    else
        buffer_append_text(reply, error.message);
    channel_end(channel);
    channel_send(channel, true);
}
