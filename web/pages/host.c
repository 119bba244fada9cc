/* The page of a host, or of the physical machine under some hosts. */
#include "base/text.h"
#include "epidemiology/words.h"
#include "web/charts/charts.h"
#include "web/charts/timeline.h"
#include "web/pages/pages.h"
#include "web/parts/lists/clusters.h"
#include "web/parts/lists/crashes.h"
#include "web/parts/lists/hosts.h"
#include "web/parts/lists/table.h"
#include "web/parts/parts.h"
#include "web/parts/triage.h"

#include <math.h>

enum { MOST_LISTED = 24, MOST_CLUSTERS = 8 };

static void write_header(struct web_page *page, const struct host_summary *life, const member_list *members)
{
    struct arena *arena = page->arena;
    page_start(page, page->key);
    html(page->out, "<p class=\"crumb\">Host</p><h1>%.200s ", page->key);
    verdict_badge(page, life);
    html(page->out, "</h1><dl class=\"figures\">");
    page_figure(page, "Crashes", format_count(arena, (int64_t)members->count), NULL);
    if (life)
        page_figure(page, "Rare crash sites", format_count(arena, life->rare_sites),
                    isnan(life->expected_rare_sites)
                        ? NULL
                        : arena_format(arena, "%s expected", rounded(life->expected_rare_sites).text));
    if (life && life->cpu >= 0)
        page_figure(page, "Suspect CPU", format_count(arena, life->cpu), NULL);
    if (life && life->since != NO_TIME)
        page_figure(page, "Since", format_date(arena, known(life->since)), NULL);
    html(page->out, "</dl></header>");
}

static const char *headline_of(const struct host_summary *life)
{
    if (!life)
        return "This host has not been judged: it is new, or it only runs CI jobs";
    switch (life->verdict) {
    case VERDICT_SUSPECT:
        return life->alive ? "This host's hardware is suspect"
                           : "This host has ended, and its hardware was suspect";
    case VERDICT_DRAINED:
        return "This host is drained, and its hardware was suspect";
    case VERDICT_WATCH:
        return "This host stands out, but the evidence is too weak to accuse it";
    default:
        return life->too_little_data ? "There is too little data to judge this host"
                                     : "Nothing points at this host's hardware";
    }
}

static void write_reason(struct web_page *page, const struct host_reason *reason)
{
    html(page->out, "<li>%.2000s", reason->text);
    if (reason->crashes.count) {
        html(page->out, "<p class=\"chips\">");
        FOR_EACH (id, &reason->crashes)
            link_or_text(page, page_address(page, PAGE_CRASH, *id), "chip",
                         arena_format(page->arena, "crash %.8s", *id));
        html(page->out, "</p>");
    }
    html(page->out, "</li>");
}

static void write_verdict(struct web_page *page, const struct host_summary *life, const char *style,
                          const char *headline)
{
    html(page->out, "<article class=\"finding lead %s\"><p class=\"kind\">Finding</p><h2>%s</h2>", style,
         headline);
    if (life) {
        html(page->out, "<ul>");
        FOR_EACH (reason, &life->reasons)
            write_reason(page, reason);
        html(page->out, "</ul>");
    }
    if (life && life->next_step)
        html(page->out, "<p><b>Next step:</b> %.2000s</p>", life->next_step);
    html(page->out, "</article>");
}

/* What another machine did under this name is no reason to drain the one that has it now. */
static void write_earlier_verdict(struct web_page *page, const struct host_summary *life)
{
    const char *headline = arena_format(page->arena, "An earlier machine of this name, until %s, %s",
                                        format_date(page->arena, time_known(life->until)),
                                        life->verdict == VERDICT_WATCH ? "stood out" : "was suspect");
    write_verdict(page, life, "ended", headline);
}

static const char *moment_or_null(const struct web_page *page, int64_t time)
{
    return time == NO_TIME ? NULL : format_moment(page->arena, known(time));
}

static const char *errors_in_words(const struct web_page *page, const int64_t errors[REPORT_KINDS])
{
    return arena_format(page->arena, "%s corrected, %s uncorrected, %s machine checks",
                        format_count(page->arena, errors[REPORT_CORRECTED]),
                        format_count(page->arena, errors[REPORT_UNCORRECTED]),
                        format_count(page->arena, errors[REPORT_MACHINE_CHECK]));
}

static void write_facts(struct web_page *page, const struct host_summary *life)
{
    GUARD(json_decref) json_t *labels = json_loads(life->labels ? life->labels : "{}", 0, NULL);
    size_t listed = 0;
    card_start(page, "Machine", NULL);
    html(page->out, "<dl class=\"facts\">");
    if (life->listed || !life->alive)
        write_fact(page, "Alive", life->alive ? "yes" : "no");
    write_fact(page, "From", moment_or_null(page, life->from));
    write_fact(page, "Until", moment_or_null(page, life->until));
    write_fact(page, "Marked", life->mark);
    write_fact(page, "CPU model", life->cpu_model);
    write_fact(page, "CPUs", life->cpus ? format_count(page->arena, life->cpus) : NULL);
    if (life->has_hardware_errors)
        write_fact(page, "Hardware errors", errors_in_words(page, life->hardware_errors));
    if (life->physical_host) {
        html(page->out, "<dt>Physical host</dt><dd>");
        link_host(page, life->physical_host);
        html(page->out, "</dd>");
    }
    FOR_EACH_KEY (key, value, labels)
        if (strcmp(key, "physical_host") && listed++ < MOST_LISTED)
            write_fact(page, key, json_string_value(value));
    for (size_t i = 0; i < MIN(life->peers.count, MOST_LISTED); i++) {
        html(page->out, "<dt>%s</dt><dd>", i ? "" : "Judged with");
        link_host(page, life->peers.items[i]);
        html(page->out, "</dd>");
    }
    html(page->out, "</dl>");
    card_finish(page);
}

/* The name may be that of the machine under some hosts. */
static bool is_physical(const struct web_page *page, const struct host_lives *lives)
{
    return lives->count && !text_equal(lives->items->name, page->key);
}

/* The time that one host spent on the machine. */
struct stay {
    struct window window;
    const struct stay *other; /* of the same name */
};

static bool is_during(const struct stay *stay, int64_t time)
{
    while (stay && (time < stay->window.since || time >= stay->window.until))
        stay = stay->other;
    return stay != NULL;
}

static member_list members_of_guests(struct web_page *page, const struct host_lives *lives)
{
    const struct crash_table *table = page->website->table;
    size_t hosts = column_size(table, CRASH_HOST);
    const struct stay **stays = arena_allocate(page->arena, hosts, sizeof(struct stay *));
    FOR_EACH (life, lives) {
        size_t host = (size_t)page_name_number(page, life->name);
        if (!host || host >= hosts)
            continue;
        struct stay *stay = arena_allocate(page->arena, 1, sizeof *stay);
        *stay = (struct stay){life_window(life), stays[host]};
        stays[host] = stay;
    }
    member_list members = members_with_room(table->count);
    FOR_EACH_ROW (row, table)
        members_offer(&members, row, is_during(stays[crash_value(row, CRASH_HOST)], time_of(row)));
    return members;
}

static void write_lives(struct web_page *page, const struct host_lives *lives)
{
    static const struct html_column COLUMNS[] = {{"Host"},    {"From", "extra"},     {"Until", "extra"},
                                                 {"Verdict"}, {"Crashes", "number"}, {0}};
    bool physical = is_physical(page, lives);
    if (lives->count < 2 && !physical)
        return;
    card_start(page, physical ? "Hosts on this machine" : "Machines that have had this name",
               arena_format(page->arena, "%sThe crashes below are those of them all",
                            lives->count > MOST_LISTED
                                ? arena_format(page->arena, "%d of %zu. ", MOST_LISTED, lives->count)
                                : ""));
    table_start(page, "dense", NULL, COLUMNS);
    for (size_t i = 0; i < MIN(lives->count, MOST_LISTED); i++) {
        const struct host_summary *life = &lives->items[i];
        html(page->out, "<tr><td class=\"wide\"><div class=\"who\">");
        link_host(page, life->name);
        html(page->out, "</div></td><td class=\"extra\">%s</td><td class=\"extra\">%s</td><td>",
             format_date(page->arena, time_known(life->from)),
             format_date(page->arena, time_known(life->until)));
        verdict_badge(page, life);
        html(page->out, "</td><td class=\"number\">%s</td></tr>", format_count(page->arena, life->crashes));
    }
    table_finish(page);
    card_finish(page);
}

/* The evidence against a host. */
static void write_rare_clusters(struct web_page *page, const member_list *own)
{
    struct value_set set = value_set_new(page->arena, page->website->table, CRASH_CLUSTER);
    FOR_EACH_MEMBER (member, own)
        value_set_add(&set, crash_value(member, CRASH_CLUSTER));
    GUARD(vector_release) member_list members = members_in(page->website->table, &set);
    GUARD(groups_release) group_list clusters = groups_of(page->website->table, &members, CRASH_CLUSTER);
    groups_keep(&clusters, BY_SPREAD, true, 0, MOST_CLUSTERS);
    const char *all = page->unlisted ? NULL : clusters_address(page, "host", page->key);
    part_cluster_card(page, &clusters,
                      (struct cluster_card){"Its clusters", "Rarest first; the counts are the whole fleet's",
                                            all, "All its clusters →"});
}

void write_host(struct web_page *page)
{
    struct host_lives lives = host_lives_of(page, page->key);
    bool physical = is_physical(page, &lives);
    const struct host_summary *life = physical ? lives.items : latest_life(&lives);
    GUARD(vector_release)
    member_list members =
        physical ? members_of_guests(page, &lives)
                 : members_with(page->website->table, CRASH_HOST, page_name_number(page, page->key));
    if (!page->failed && !life && !members.count)
        page_refuse(page, 404, "No host is named '%.80s'.", page->key);
    if (page->failed)
        return;
    page->unlisted = physical;
    write_header(page, life, &members);
    write_verdict(page, life, life ? verdict_name(life->verdict) : "", headline_of(life));
    if (life && life != lives.items && lives.items->verdict != VERDICT_OK)
        write_earlier_verdict(page, lives.items);
    part_findings(page);
    html(page->out, "<div class=\"columns\"><div>");
    write_lives(page, &lives);
    struct marker since = {"Since"};
    if (life)
        since = (struct marker){"Since", time_known(life->since), time_known(life->until)};
    chart_curve(page, timeline_of(page, &members), since);
    chart_cpu_strip(page, &members, life);
    chart_host_history(page, &members, life);
    if (life && life->verdict != VERDICT_OK)
        write_rare_clusters(page, &members);
    part_latest(page, &members);
    chart_flame(page, &members);
    chart_shares(page, &members);
    html(page->out, "</div><aside>");
    part_marks(page);
    if (life)
        write_facts(page, life);
    part_spread(page, &members, NULL);
    html(page->out, "</aside></div>");
    page_finish(page);
}
