/* Numbers and times as a reader wants them. The text is in `arena`. */
#pragma once

#include "epidemiology/words.h"

/* "12,345"; for a count that is not negative */
const char *format_count(struct arena *arena, int64_t count);
/* "1 crash", "2 crashes" */
const char *format_crashes(struct arena *arena, int64_t count);
/* "0.042", "3.1", "1,250"; "∞" and "–" for what is infinite or unknown */
const char *format_real(struct arena *arena, double value);
/* "42%", "0.3%", "<0.1%" */
const char *format_share(struct arena *arena, double share);
/* "1 Mar 2026", and with the clock "1 Mar 2026, 10:00"; "–" for unknown */
const char *format_date(struct arena *arena, struct maybe time);
const char *format_moment(struct arena *arena, struct maybe time);
enum time_style { AS_CLOCK, AS_DAY, AS_MONTH, AS_DATE, AS_MOMENT };
/* "10:00", "1 Mar", "Mar 2026", and the two above. */
const char *format_time(struct arena *arena, int64_t time, enum time_style style);
/* "5 min ago"; NULL for a time that is ahead, or over two weeks back. */
const char *format_ago(struct arena *arena, int64_t time);

/* An error's message, with a capital and a full stop. A parameter's name before it keeps its case. */
const char *format_sentence(struct arena *arena, const char *message);
