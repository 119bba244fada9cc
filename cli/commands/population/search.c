#include "schema/search/search.h"
#include "base/buffer.h"
#include "cli/flags/values.h"
#include "cli/output/terminal.h"
#include "cli/population/search_index.h"
#include "epidemiology/words.h"
#include "schema/search/words.h"

enum { DEFAULT_LIMIT = 10 };

/* The arguments, with standard input in place of "-". */
static bool read_text(const text_list *arguments, struct buffer *text, struct error *error)
{
    FOR_EACH (argument, arguments) {
        if (!text_equal(*argument, "-")) {
            buffer_add_item(text, " ", "%s", *argument);
            continue;
        }
        buffer_append_text(text, " ");
        for (int byte; !text->overflowed && (byte = getchar()) != EOF;)
            buffer_append(text, &(char){(char)(byte ? byte : ' ')}, 1);
    }
    return !text->overflowed || failure(error, "a search has at most %d KiB", LONGEST_SEARCH / 1024);
}

static void print_hit(const struct search_hit *hit)
{
    set_style(stdout, STYLE_BOLD);
    print_safe(stdout, "%s  %s\n", hit->id, hit->signature);
    set_style(stdout, STYLE_PLAIN);
    GUARD(free) char *size = must_format("%s, %s", in_thousands((uint64_t)hit->crashes).text, hit->state);
    print_field("crashes", size);
    for (const struct search_match *match = hit->matches; match < hit->matches + hit->match_count; match++)
        if (match->kind != MATCH_SIGNATURE)
            print_field(MATCH_NAMES[match->kind], match->text);
    putchar('\n');
}

static void print_results(const struct search *search)
{
    if (search->closest && search->hits.count)
        puts("No cluster has every word. These come closest.\n");
    FOR_EACH (hit, &search->hits)
        print_hit(hit);
    if (search->total > search->hits.count)
        printf("... and %s more; --limit prints more.\n",
               in_thousands(search->total - search->hits.count).text);
    if (search->is_partial)
        puts("That word is so common that not all were found. Add another word.");
    FOR_EACH (host, &search->hosts)
        print_safe(stdout, "host %s%s%s\n", host->name, host->note ? ", marked: " : "",
                   host->note ? host->note : "");
    if (!search->hits.count && !search->hosts.count)
        puts("Nothing matches.");
}

static void print_results_as_json(const struct search *search)
{
    FOR_EACH (hit, &search->hits)
        print_json(search_hit_json(search, hit));
    FOR_EACH (host, &search->hosts)
        print_json(host_hit_json(host));
}

static enum exit_status run(const struct invocation *call)
{
    int64_t limit = DEFAULT_LIMIT;
    if (!flag_integer(call, "limit", 1, MOST_DESCRIBED, &limit))
        return EXIT_USAGE;
    struct error error;
    GUARD(buffer_release) struct buffer text = {.limit = LONGEST_SEARCH};
    if (!read_text(&call->arguments, &text, &error))
        return command_failed(&error);
    GUARD(store_close) struct store *store = store_open(call->db, STORE_EXISTING, &error);
    if (!store)
        return command_failed(&error);
    update_search_index(store);
    GUARD(search_release) struct search search = {store, buffer_text(&text), .with_messages = true};
    if (!store_begin_read(store, &error) || !search_describe(&search, (size_t)limit, &error))
        return command_failed(&error);
    if (call->json)
        print_results_as_json(&search);
    else
        print_results(&search);
    return EXIT_DONE;
}

const struct command search_command = {
    .name = "search",
    .arguments = "TEXT...",
    .summary = "find the cluster of a function, a message, a log line or a backtrace",
    .description =
        "Lists the clusters that have every word in a frame's function, file or module, or in a message, an "
        "exception, a culprit, a signal, a build id, a label, a note or a ticket, and says what matched. If "
        "none "
        "has, as for a pasted log line or backtrace, it lists those that come closest. It also finds hosts "
        "by "
        "part of their names. '-' reads the text from standard input.",
    .flags = (const struct flag[]){{"limit", "N", "print at most N clusters and N hosts (default: 10)"}, {0}},
    .examples = "epicore search double free\n"
                "epicore search store.cc:56 --json",
    .run = run,
};
