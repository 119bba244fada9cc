#include "cli/population/digest.h"

#include "base/text.h"
#include "cli/output/rows.h"
#include "cli/output/terminal.h"
#include "epidemiology/words.h"

static struct phrase count_of(const json_t *object, const char *key, const char *noun)
{
    return counted((uint64_t)member_number(object, key), noun);
}

static void print_totals(const json_t *digest)
{
    printf("Since %s: %s in %s on %s, against %s in the period before.\n", json_member_text(digest, "since"),
           count_of(digest, "crashes", "crash").text, count_of(digest, "clusters", "cluster").text,
           count_of(digest, "hosts", "host").text,
           in_thousands((uint64_t)member_number(digest, "crashes_before")).text);
    const json_t *first = json_array_get(json_object_get(digest, "sources"), 0);
    set_style(stdout, STYLE_ALERT);
    if (first && !text_equal(json_member_text(first, "status"), "ok"))
        puts("A source is not answering, so crashes may be missing: see below.");
    FOR_EACH_ITEM (trouble, json_object_get(digest, "troubles"))
        print_safe(stdout, "%s Since %s: %s\n", json_member_text(trouble, "effect") ?: "",
                   json_member_text(trouble, "since") ?: "?", json_member_text(trouble, "problem") ?: "");
    if (member_number(digest, "failures"))
        printf("%s could not be read: see the view 'failures'.\n",
               count_of(digest, "failures", "input").text);
    set_style(stdout, STYLE_PLAIN);
}

static void print_clusters(const json_t *digest, const char *key, const char *heading)
{
    static const struct output_column COLUMNS[] = {
        {"ID", "id"},         {"CRASHES", "crashes"},     {"HOSTS", "hosts"},
        {"TICKET", "ticket"}, {"SIGNATURE", "signature"}, {0},
    };
    GUARD(free) char *count_key = must_format("%s_count", key);
    const json_t *clusters = json_object_get(digest, key);
    size_t shown = json_array_size(clusters), all = (size_t)member_number(digest, count_key);
    if (!shown)
        return;
    print_heading(heading);
    print_rows(COLUMNS, clusters, ROWS_AS_TABLE);
    if (all > shown)
        printf("... and %s more.\n", in_thousands(all - shown).text);
}

static void print_suspects(const json_t *suspects)
{
    if (json_array_size(suspects))
        print_heading("Suspect hosts");
    FOR_EACH_ITEM (host, suspects)
        print_safe(stdout, "  %s: %s in this period. %s\n", json_member_text(host, "host"),
                   count_of(host, "crashes", "crash").text, json_member_text(host, "next_step") ?: "");
}

static void print_sources(const json_t *sources)
{
    if (json_array_size(sources))
        print_heading("Sources");
    FOR_EACH_ITEM (source, sources) {
        const char *problem = json_member_text(source, "problem");
        print_safe(stdout, "  %-7s  %s  last good poll: %s%s%s\n", json_member_text(source, "status"),
                   json_member_text(source, "source"), json_member_text(source, "last_good_poll") ?: "never",
                   problem ? "; " : "", problem ?: "");
    }
}

void print_digest(const json_t *digest)
{
    print_totals(digest);
    print_suspects(json_object_get(digest, "suspects"));
    print_clusters(digest, "regressed", "Regressed");
    print_clusters(digest, "new", "New");
    print_clusters(digest, "spiking", "Spiking");
    print_clusters(digest, "top", "Ongoing");
    print_sources(json_object_get(digest, "sources"));
}
