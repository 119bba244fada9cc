#include "ci/report/markdown.h"

#include "base/system/file.h"
#include "base/text.h"
#include "base/unprintable.h"
#include "net/url.h"

#include <fcntl.h>
#include <inttypes.h>

/* GitHub drops a summary of more than 1 MiB. An entry starts only below this. */
#define SUMMARY_BYTES (256 * KIB)
enum { MOST_SHOWN = 50, MOST_SPAN = 500 };

/* Longer than any run of backticks in the text. */
static void append_ticks(struct buffer *out, const char *text, size_t least)
{
    for (; (text = strchr(text, '`')); text += strspn(text, "`"))
        least = MAX(least, strspn(text, "`") + 1);
    while (least--)
        buffer_append_text(out, "`");
}

static void append_code(struct buffer *out, const char *text)
{
    GUARD(arena_release) struct arena arena = {0};
    GUARD(buffer_release) struct buffer safe = {.limit = MIB};
    append_printable_text(&safe, utf8_copy(&arena, text, MOST_SPAN));
    const char *pad = strchr(buffer_text(&safe), '`') || !safe.size ? " " : "";
    append_ticks(out, buffer_text(&safe), 1);
    buffer_printf(out, "%s%s%s", pad, buffer_text(&safe), pad);
    append_ticks(out, buffer_text(&safe), 1);
}

static void append_details(struct buffer *out, const struct job_entry *entry)
{
    GUARD(buffer_release) struct buffer text = {.limit = 256 * KIB};
    append_printable_text(&text, entry->verdict);
    buffer_printf(&text, "\n%s", entry->stack ?: "");
    append_ticks(out, buffer_text(&text), 3);
    buffer_printf(out, "text\n%s", buffer_text(&text));
    append_ticks(out, buffer_text(&text), 3);
    buffer_append_text(out, "\n\n");
}

static void append_entry(struct buffer *out, const struct job_entry *entry)
{
    GUARD(arena_release) struct arena arena = {0};
    bool needs_attention = entry->standing <= STANDING_ERROR;
    buffer_printf(out, "**%s** ", standing_name(entry->standing));
    append_code(out, entry->title);
    if (entry->program) {
        buffer_append_text(out, " in ");
        append_code(out, entry->program);
    }
    if (entry->count > 1)
        buffer_printf(out, ", %" PRId64 " times", entry->count);
    if (is_web_url(entry->url)) {
        buffer_printf(out, " ([cluster](%s))", url_encode(&arena, entry->url, ":/?=&%#@[]"));
    } else if (entry->cluster_id) {
        buffer_append_text(out, ", cluster ");
        append_code(out, entry->cluster_id);
    }
    buffer_append_text(out, "\n\n");
    if (needs_attention)
        append_details(out, entry);
}

bool markdown_append(const struct job_entries *entries, const char *path, struct error *error)
{
    GUARD(buffer_release) struct buffer out = {.limit = MIB};
    buffer_append_text(&out, "\n### epicore: ");
    job_entries_headline(entries, &out);
    buffer_append_text(&out, "\n\n");
    size_t shown = 0;
    while (shown < MIN(entries->list.count, MOST_SHOWN) && out.size < SUMMARY_BYTES)
        append_entry(&out, entries->list.items[shown++]);
    if (shown < entries->list.count)
        buffer_printf(&out, "%zu more are in the log.\n\n", entries->list.count - shown);
    GUARD(close) int fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    return (fd >= 0 && fd_write_all(fd, out.data, out.size)) || failure_errno(error, "cannot write %s", path);
}
