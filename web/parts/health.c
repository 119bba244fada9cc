#include "web/parts/health.h"

#include "base/size.h"
#include "triage/health.h"
#include "web/parts/lists/table.h"

void part_troubles(struct web_page *page)
{
    if (!page->request || !page->website || !page->request->viewer.may_read)
        return;
    GUARD(json_decref) json_t *troubles = health_troubles(store_path(page->website->store));
    FOR_EACH_ITEM (trouble, troubles)
        html(page->out, "<p class=\"alert failing\" role=\"alert\"><b>%s</b> Since %s: %s</p>",
             json_member_text(trouble, "effect"), format_moment(page->arena, time_at(trouble, "since")),
             json_member_text(trouble, "problem"));
}

void part_room(struct web_page *page)
{
    static const struct html_column COLUMNS[] = {{"Part"}, {"To free it", "extra"}, {"Size", "number"}, {0}};
    static const char *const WORDS[ROOM_PART_COUNT][2] = {
        [ROOM_RECORDS] = {"Crashes, samples and statistics", "epicore prune --samples 30d"},
        [ROOM_SPECIMENS] = {"Specimens", "epicore prune --specimens 90d"},
        [ROOM_UNUSED] = {"Freed within the database, and used again"},
        [ROOM_LOG] = {"The database's log"},
        [ROOM_BINARIES] = {"Uploaded binaries", "epicore prune --binaries 90d"},
        [ROOM_UPLOADS] = {"The spool of uploads"},
    };
    struct room room = health_room();
    if (!page->request || !room.disk_size)
        return;
    card_start(page, "Room",
               arena_format(page->arena, "%s free of %s", size_text(room.disk_free).text,
                            size_text(room.disk_size).text));
    table_start(page, "dense", NULL, COLUMNS);
    for (enum room_part part = 0; part < ROOM_PART_COUNT; part++)
        html(page->out,
             "<tr><td class=\"wide wrap\">%s</td><td class=\"extra quiet\"><code>%s</code></td><td "
             "class=\"number\">%s</td></tr>\n",
             WORDS[part][0], WORDS[part][1], size_text(room.parts[part]).text);
    table_finish(page);
    card_finish(page);
}
