#include "web/parts/threads.h"

#include "rules/evidence.h"
#include "rules/hangs/story.h"

enum { MOST_GROUPS = 40, MOST_FRAMES = 40, MOST_DRAWN = 8 };
enum { BOX_LEFT = 34, BOX_HEIGHT = 44, ROW_HEIGHT = 84, ARROW_AT = 64 };

static void draw_member(struct web_page *page, const struct thread_group *group, int top, bool is_last)
{
    const struct frame *frame = hang_frame(group);
    int bottom = top + BOX_HEIGHT;
    html(page->out,
         "<svg x=\"%d\" y=\"%d\" width=\"100%%\" height=\"%d\"><rect class=\"member\" width=\"88%%\" "
         "height=\"%d\" rx=\"6\"/>"
         "<text class=\"place\" x=\"12\" y=\"19\">%.70s</text><text x=\"12\" y=\"35\">%.60s</text></svg>",
         BOX_LEFT, top, BOX_HEIGHT, BOX_HEIGHT, frame ? evidence_place(page->arena, frame) : "unknown code",
         threads_name(page->arena, group));
    html(page->out, "<text class=\"wait\" x=\"%d\" y=\"%d\">waits for %.60s%s</text>", ARROW_AT + 12,
         bottom + 23, threads_goal(page->arena, group), group->waits_for == WAIT_JOIN ? "" : ", held by");
    if (!is_last)
        html(page->out, "<path class=\"edge\" d=\"M%d %dV%dm-5 -7l5 7l5 -7\"/>", ARROW_AT, bottom,
             top + ROW_HEIGHT);
    else
        html(page->out, "<path class=\"edge\" d=\"M%d %dv20H10V%dH%dm-7 -5l7 5l-7 5\"/>", ARROW_AT, bottom,
             BOX_HEIGHT / 2, BOX_LEFT);
}

/* Each thread points at the one that it waits for, and the last one back at the first. */
static void draw_cycle(struct web_page *page, const struct hang *hang)
{
    if (!hang->is_cycle || !hang->count || hang->count > MOST_DRAWN)
        return;
    html(page->out,
         "<div class=\"cycle\"><svg role=\"img\" aria-label=\"The cycle of waiting threads\" height=\"%d\">",
         (int)hang->count * ROW_HEIGHT - 10);
    for (size_t i = 0; i < hang->count; i++)
        draw_member(page, hang->groups[i], (int)i * ROW_HEIGHT, i + 1 == hang->count);
    html(page->out, "</svg></div>");
}

static void write_group(struct web_page *page, const struct record *record, const struct thread_group *group,
                        bool is_open)
{
    const struct frame *frame = hang_frame(group);
    bool is_cause = group->state == THREAD_DEADLOCKED || group->state == THREAD_BLOCKING;
    html_trusted(page->out, is_open ? "<details class=\"threads\" open>" : "<details class=\"threads\">");
    html(page->out,
         "<summary><span class=\"badge %s\">%.20s</span> %.100s%s<code>%.200s</code> %.300s</summary><ol "
         "class=\"stack\">",
         is_cause ? "suspect" : "", CHOICE_TEXT(THREAD_STATE_NAMES, group->state) ?: "unknown",
         threads_name(page->arena, group), frame ? " in " : "",
         frame ? evidence_place(page->arena, frame) : NULL, threads_activity(page->arena, record, group));
    write_frames(page, &group->frames, MOST_FRAMES);
    html(page->out, "</ol></details>");
}

void part_threads(struct web_page *page, const struct record *record)
{
    struct hang hang = hang_of(record);
    size_t count = record->threads.count;
    if (!count || (!hang.count && page->kind != PAGE_CRASH))
        return;
    const struct thread_group **order = hang_order(page->arena, record);
    card_start(page, "Threads", "Those with one stack and one wait are grouped");
    draw_cycle(page, &hang);
    for (size_t i = 0; i < MIN(count, MOST_GROUPS); i++)
        write_group(page, record, order[i], i < hang.count);
    if (count > MOST_GROUPS)
        html(page->out, "<p class=\"prose quiet\">%zu more groups are in the record.</p>",
             count - MOST_GROUPS);
    card_finish(page);
}
