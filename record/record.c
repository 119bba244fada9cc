#include "record/record.h"

#include "base/text.h"

#include <stdarg.h>

struct record *record_new(void)
{
    return NEW(struct record);
}

void record_free(struct record *record)
{
    if (!record)
        return;
    FOR_EACH (group, &record->threads) {
        vector_release(&group->tids);
        vector_release(&group->frames);
    }
    vector_release(&record->threads);
    vector_release(&record->labels);
    vector_release(&record->registers);
    vector_release(&record->frames);
    vector_release(&record->modules);
    vector_release(&record->red_zone);
    vector_release(&record->problems);
    vector_release(&record->tags);
    arena_release(&record->arena);
    free(record);
}

const char *record_text(struct record *record, const char *text)
{
    return text ? utf8_copy(&record->arena, text, RECORD_MOST_TEXT) : NULL;
}

void record_add_problem(struct record *record, const char *format, ...)
{
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (record->problems.count < RECORD_MOST_ITEMS && !text_list_has(&record->problems, text))
        *vector_add(&record->problems) = record_text(record, text);
}

void record_set_label(struct record *record, const char *key, const char *value)
{
    struct attribute added = {utf8_copy(&record->arena, key, RECORD_MOST_TEXT), record_text(record, value)};
    size_t at = 0;
    while (at < record->labels.count && strcmp(record->labels.items[at].key, added.key) < 0)
        at++;
    if (at == record->labels.count || strcmp(record->labels.items[at].key, added.key))
        vector_insert(&record->labels, at);
    record->labels.items[at] = added;
}

struct maybe record_register(const struct record *record, const char *name)
{
    FOR_EACH (word, &record->registers)
        if (!strcmp(word->name, name))
            return known((int64_t)word->value);
    return (struct maybe){0};
}
