/* The cards about a crash's threads and variables. Each writes nothing if it has nothing to show. */
#pragma once

#include "web/parts/parts.h"

/* Its groups of threads, the stuck ones first, with a drawing of a deadlock's cycle. */
void part_threads(struct web_page *page, const struct record *record);
/* The commonest names of the bad pointer among these crashes. */
void part_culprits(struct web_page *page, const member_list *members);

/* The items of an <ol class="stack">: up to `most` lines, of which a fold is one. */
void write_frames(struct web_page *page, const frame_list *frames, size_t most);
