#include "web/parts/next_steps.h"

#include "schema/crashes/clusters.h"
#include "web/parts/tally.h"

static member_list members_of(struct web_page *page, const struct fleet_finding *split, const char *label)
{
    const struct crash_table *table = page->website->table;
    struct value_set clusters = value_set_new(page->arena, table, CRASH_CLUSTER);
    for (size_t i = 0; i < split->clusters.count; i++) {
        int64_t number = 0;
        page_check(page, cluster_find(page->website->store, split->clusters.items[i], &number, page->error));
        value_set_add(&clusters, number);
    }
    member_list members = members_with(table, CRASH_LABEL, page_name_number(page, label));
    members_keep(&members, &clusters, 1);
    return members;
}

static bool write_hardware_step(struct web_page *page, const struct fleet_finding *split, const char *label)
{
    FOR_EACH (finding, &page->website->overview.findings) {
        if (finding->kind != FINDING_HARDWARE || !refers_to(&finding->labels, label))
            continue;
        for (size_t i = 0; i < finding->hosts.count; i++)
            if (refers_to(&split->hosts, finding->hosts.items[i])) {
                html(page->out, "no change to the code will help. Deal with the hardware: ");
                link_or_text(page, page_address(page, PAGE_HOST, finding->hosts.items[0]), "",
                             finding->title);
                return true;
            }
    }
    return false;
}

/* The crashes that prove a known issue are gathered under its own signature, and so are not among these. */
static void write_known_issue(struct web_page *page, const char *label)
{
    FOR_EACH (finding, &page->website->overview.findings) {
        if (finding->kind != FINDING_KNOWN_ISSUE || !refers_to(&finding->labels, label))
            continue;
        html(page->out, "the card “");
        link_or_text(page, page_address(page, PAGE_CLUSTER, finding->clusters.items[0]), "", finding->title);
        html(page->out,
             "” has other crashes with this label, whose cores show that cause. These do not show it, so "
             "they may or may not share it. Apply that fix first, and if these go on, ");
        return;
    }
}

static void write_software_step(struct web_page *page, const member_list *members)
{
    struct tally clusters = tally_column(page, members, CRASH_CLUSTER, 1);
    const char *id =
        clusters.count ? table_cluster_id(page->website->table, (size_t)clusters.items->value) : NULL;
    html(page->out, "start from the stack and the factors of ");
    link_or_text(page, id ? page_address(page, PAGE_CLUSTER, id) : NULL, "", "their largest cluster");
}

void write_next_steps(struct web_page *page, const struct fleet_finding *split)
{
    html(page->out, "<ul class=\"steps\">");
    for (size_t i = 0; i < split->labels.count; i++) {
        const char *label = split->labels.items[i];
        GUARD(vector_release) member_list members = members_of(page, split, label);
        html(page->out, "<li><b>For %s:</b> ", label);
        if (!write_hardware_step(page, split, label)) {
            write_known_issue(page, label);
            write_software_step(page, &members);
        }
        html(page->out, ".</li>");
    }
    html(page->out, "</ul>");
}
