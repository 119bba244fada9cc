#include "cli/population/print.h"

#include "base/text.h"
#include "cli/output/terminal.h"
#include "cli/population/tables.h"
#include "epidemiology/words.h"

void print_cohort(const json_t *cohort)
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
    const json_t *factors = json_object_get(cohort, "factors");
    if (json_array_size(factors)) {
        putchar('\n');
        print_factor_table(factors);
    }
}

void print_host(const json_t *host)
{
    set_style(stdout, text_equal(json_member_text(host, "verdict"), "suspect") ? STYLE_ALERT : STYLE_BOLD);
    print_safe(stdout, "%s: %s\n", json_member_text(host, "host"), json_member_text(host, "verdict"));
    set_style(stdout, STYLE_PLAIN);
    print_field("runs on", json_member_text(host, "physical_host"));
    print_field("cpu model", json_member_text(host, "cpu_model"));
    print_field("from", json_member_text(host, "from"));
    print_field("until", json_member_text(host, "until"));
    const json_t *reasons = json_object_get(host, "reasons");
    for (size_t i = 0; i < json_array_size(reasons); i++)
        print_field(i ? "" : "why", json_string_value(json_array_get(reasons, i)));
    GUARD(buffer_release) struct buffer peers = {.limit = MIB};
    const json_t *names = json_object_get(host, "peers");
    for (size_t i = 0; i < json_array_size(names); i++)
        add_sentence(&peers, "%s", json_string_value(json_array_get(names, i)));
    print_field("with", peers.size ? buffer_text(&peers) : NULL);
    print_field("next step", json_member_text(host, "next_step"));
}

void print_findings(const struct overview *overview)
{
    FOR_EACH (finding, &overview->findings) {
        print_heading(finding->title);
        print_wrapped(stdout, finding->text, 0, 2);
    }
}
