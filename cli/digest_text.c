#include "cli/digest_text.h"

#include "base/text.h"
#include "cli/terminal.h"
#include "rules/epidemiology/words.h"

static struct phrase count_of(const json_t *object, const char *key, const char *noun)
{
    return counted((uint64_t)member_number(object, key), noun);
}

static void print_heading(const char *heading)
{
    set_style(stdout, STYLE_BOLD);
    printf("\n%s\n", heading);
    set_style(stdout, STYLE_PLAIN);
}

static void print_totals(const json_t *digest)
{
    printf("Since %s: %s in %s on %s, against %.0f in the period before.\n", member_text(digest, "since"),
           count_of(digest, "crashes", "crash").text, count_of(digest, "clusters", "cluster").text,
           count_of(digest, "hosts", "host").text, member_number(digest, "crashes_before"));
    const json_t *first = json_array_get(json_object_get(digest, "sources"), 0);
    set_style(stdout, STYLE_ALERT);
    if (first && !text_equal(member_text(first, "status"), "ok"))
        puts("A source is not answering, so crashes may be missing: see below.");
    if (member_number(digest, "failures"))
        printf("%s could not be read: see the view 'failures'.\n",
               count_of(digest, "failures", "input").text);
    set_style(stdout, STYLE_PLAIN);
}

static void print_clusters(const json_t *digest, const char *key, const char *heading)
{
    GUARD(free) char *count_key = must_format("%s_count", key);
    const json_t *list = json_object_get(digest, key), *cluster;
    size_t index, more = (size_t)member_number(digest, count_key) - json_array_size(list);
    json_array_foreach (list, index, cluster) {
        if (!index)
            print_heading(heading);
        print_safe(stdout, "  %s  %14s  %10s  %s%s%s\n", member_text(cluster, "id"),
                   count_of(cluster, "crashes", "crash").text, count_of(cluster, "hosts", "host").text,
                   member_text(cluster, "signature"), member_text(cluster, "ticket") ? "  " : "",
                   member_text(cluster, "ticket") ?: "");
    }
    if (more)
        printf("  and %zu more\n", more);
}

static void print_suspects(const json_t *suspects)
{
    const json_t *host;
    size_t index;
    json_array_foreach (suspects, index, host) {
        if (!index)
            print_heading("Suspect hosts");
        print_safe(stdout, "  %s: %s in this period. %s\n", member_text(host, "host"),
                   count_of(host, "crashes", "crash").text, member_text(host, "next_step") ?: "");
    }
}

static void print_sources(const json_t *sources)
{
    const json_t *source;
    size_t index;
    json_array_foreach (sources, index, source) {
        const char *problem = member_text(source, "problem");
        if (!index)
            print_heading("Sources");
        print_safe(stdout, "  %-7s  %s  last good poll: %s%s%s\n", member_text(source, "status"),
                   member_text(source, "source"), member_text(source, "last_good_poll") ?: "never",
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
