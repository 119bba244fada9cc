#include "cli/population/print.h"

#include "cli/output/terminal.h"
#include "cli/population/tables.h"
#include "epidemiology/hosts/summary.h"
#include "epidemiology/words.h"

void print_cohort(const json_t *cohort, const struct cohort_summary *summary)
{
    print_field("finding", json_member_text(cohort, "finding"));
    print_field("take note", json_member_text(cohort, "split"));
    print_field("state", json_member_text(cohort, "state"));
    print_field("note", json_member_text(cohort, "note"));
    print_field("ticket", json_member_text(cohort, "ticket"));
    print_field("first seen", json_member_text(cohort, "first_seen"));
    print_field("last seen", json_member_text(cohort, "last_seen"));
    print_field("onset", json_member_text(cohort, "onset"));
    print_field("baseline", json_member_text(cohort, "baseline"));
    GUARD(free) char *cost = must_format("%.2f", member_number(cohort, "cost"));
    print_field("cost", json_is_number(json_object_get(cohort, "cost")) ? cost : NULL);
    if (summary->factors.count) {
        putchar('\n');
        print_factor_table(summary);
    }
}

static void print_names(const char *caption, const struct name_list *names, int length)
{
    GUARD(buffer_release) struct buffer text = {.limit = MIB};
    FOR_EACH (name, names)
        add_sentence(&text, "%.*s", length, *name);
    print_field(caption, text.size ? buffer_text(&text) : NULL);
}

static void print_moment(const char *caption, int64_t time)
{
    char text[TIME_TEXT_SIZE];
    print_field(caption, time == NO_TIME ? NULL : time_to_text(time, text));
}

void print_host(const json_t *json)
{
    enum { SHORT_ID = 12 };
    GUARD(arena_release) struct arena arena = {0};
    struct host_summary host = host_from_json(&arena, json);
    set_style(stdout, host.verdict == VERDICT_SUSPECT ? STYLE_ALERT : STYLE_BOLD);
    print_safe(stdout, "%s: %s\n", host.name, verdict_in_words(&host));
    set_style(stdout, STYLE_PLAIN);
    print_field("runs on", host.physical_host);
    print_field("cpu model", host.cpu_model);
    print_moment("from", host.from);
    print_moment("until", host.until);
    FOR_EACH (reason, &host.reasons) {
        print_field(reason == host.reasons.items ? "why" : "", reason->text);
        print_names("crashes", &reason->crashes, SHORT_ID);
    }
    print_names("with", &host.peers, INT32_MAX);
    print_field("next step", host.next_step);
}

void print_findings(const struct overview *overview)
{
    FOR_EACH (finding, &overview->findings) {
        print_heading(finding->title);
        print_wrapped(stdout, finding->text, 0, 2);
    }
}
