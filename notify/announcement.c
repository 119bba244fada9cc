#include "notify/announcement.h"

#include "base/text.h"
#include "epidemiology/words.h"
#include "net/url.h"
#include "triage/doubt.h"

enum { MOST_QUOTED_BYTES = 500 };

/* Slack makes links and mentions of what stands in angle brackets. */
static void append_escaped(struct buffer *text, const char *raw)
{
    for (; *raw; raw++)
        if (strchr("&<>", *raw))
            buffer_append_text(text, *raw == '&' ? "&amp;" : *raw == '<' ? "&lt;" : "&gt;");
        else
            buffer_append(text, (unsigned char)*raw < ' ' ? " " : raw, 1);
}

/* Nothing within a code span is markup, in Slack or in what imitates it. */
static void append_quoted(struct buffer *text, const char *before, const char *raw)
{
    if (!raw)
        return;
    GUARD(arena_release) struct arena arena = {0};
    char *cut = utf8_copy(&arena, raw, MOST_QUOTED_BYTES);
    for (char *tick = cut; (tick = strchr(tick, '`'));)
        *tick = '\'';
    buffer_printf(text, "%s`", before);
    append_escaped(text, cut);
    buffer_append_text(text, "`");
}

static void describe_host(struct buffer *text, const json_t *notice)
{
    append_quoted(text, "Suspect hardware: ", json_member_text(notice, "host"));
    FOR_EACH_ITEM (reason, json_object_get(notice, "reasons")) {
        buffer_append_text(text, "\n");
        append_escaped(text, json_string_value(reason) ?: "");
    }
    buffer_append_text(text, "\n");
    append_escaped(text, json_member_text(notice, "next_step") ?: "");
}

static const char *opening_of(const char *kind, enum doubt doubt)
{
    if (doubt)
        return doubt == DOUBT_TRUNCATED ? "Truncated core: " : "Crash without symbols: ";
    if (text_equal(kind, "new"))
        return "New crash: ";
    return text_equal(kind, "regressed") ? "Regressed: " : "Spiking: ";
}

static void describe_cluster(struct buffer *text, const json_t *notice, const char *kind)
{
    enum doubt doubt = DOUBT_SYMBOLS;
    while (doubt && !text_equal(json_member_text(notice, "doubt"), doubt_name(doubt)))
        doubt--;
    append_quoted(text, opening_of(kind, doubt), json_member_text(notice, "signature"));
    append_quoted(text, " in ", json_member_text(notice, "program"));
    if (text_equal(kind, "spike"))
        buffer_printf(text, "\n%s in the last hour, where %s is usual.",
                      counted((uint64_t)member_number(notice, "crashes"), "crash").text,
                      rounded(member_number(notice, "usual")).text);
    else
        append_quoted(text, " on ", json_member_text(notice, "host"));
    if (doubt)
        buffer_printf(text, "\n%s", doubt_sentence(doubt));
    if (json_member_text(notice, "ticket")) {
        buffer_append_text(text, "\nTicket: ");
        append_escaped(text, json_member_text(notice, "ticket"));
    }
}

json_t *announcement_of(const json_t *notice, const char *website)
{
    GUARD(arena_release) struct arena arena = {0};
    GUARD(buffer_release) struct buffer text = {.limit = MIB};
    const char *kind = json_member_text(notice, "kind"), *url = NULL;
    bool of_host = text_equal(kind, "suspect");
    if (of_host)
        describe_host(&text, notice);
    else
        describe_cluster(&text, notice, kind);
    if (website) {
        url = arena_format(
            &arena, "%s/%s/%s", url_without_final_slash(&arena, website), of_host ? "hosts" : "clusters",
            url_encode(&arena, json_member_text(notice, of_host ? "host" : "cluster_id") ?: "", ""));
        buffer_printf(&text, "\n<%s|Open in epicore>", url);
    }
    json_t *facts = json_deep_copy(notice);
    json_object_del(facts, "attempts");
    json_object_set_new(facts, "url", text_json(url));
    return json_pack("{so so}", "text", text_json(buffer_text(&text)), "epicore", facts);
}
