#include "base/system/file.h"
#include "base/text.h"
#include "cli/flags/format.h"
#include "epidemiology/snapshot.h"
#include "schema/user_sql.h"

static bool start(struct store *store, const char *sql, struct query *query, struct error *error)
{
    GUARD(buffer_release) struct buffer piped = {.limit = MIB};
    bool reads_snapshot;
    if (!strcmp(sql, "-")) {
        if (!input_read(sql, &piped, error))
            return false;
        sql = text_skip_bom(buffer_text(&piped));
    }
    return user_query_start(store, sql, query, &reads_snapshot, error) &&
           (!reads_snapshot || snapshot_refresh(store, error));
}

static enum exit_status run(const struct invocation *call)
{
    bool views = flag_given(call, "views");
    enum row_format format;
    if (!flag_row_format(call, &format))
        return EXIT_USAGE;
    if (views == (call->arguments.count > 0))
        return usage_error(call, "sql needs either QUERY or --views");

    struct error error;
    GUARD(store_close) struct store *store = store_open(call->db, STORE_EXISTING, &error);
    GUARD(query_end) struct query query = {0};
    if (store && views)
        query = query_start(store, schema_assets, "store.sql:views");
    else if (!store || !start(store, call->arguments.items[0], &query, &error))
        return command_failed(&error);

    return print_query(&query, format, &error) ? EXIT_DONE : command_failed(&error);
}

const struct command sql_command = {
    .name = "sql",
    .arguments = "[QUERY]",
    .summary = "query the database with read-only SQL",
    .description =
        "Runs one read-only SQLite statement, or with - the one on standard input. The views are the stable "
        "interface: crashes, frames, tags, labels, red_zone, clusters, hosts, failures and more.",
    .flags = (const struct flag[]){CSV_FLAG, {"views", NULL, "list the views and their columns"}, {0}},
    .examples = "epicore sql 'SELECT label, count(*) FROM crashes GROUP BY label'\n"
                "epicore sql --csv - < query.sql\n"
                "epicore sql --views",
    .run = run,
};
