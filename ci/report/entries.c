#include "ci/report/entries.h"

#include "epidemiology/words.h"

void job_entries_release(struct job_entries *entries)
{
    vector_release(&entries->list);
    map_release(&entries->by_key);
    arena_release(&entries->arena);
}

bool job_entries_add(struct job_entries *entries, struct job_entry entry)
{
    struct arena *arena = &entries->arena;
    GUARD(free) char *key = must_format("%d %s", entry.standing, entry.title);
    struct map_entry *slot = map_add(&entries->by_key, key, strlen(key));
    if (!slot->value) {
        const char **texts[] = {&entry.title, &entry.verdict,    &entry.program,
                                &entry.stack, &entry.cluster_id, &entry.url};
        for (size_t i = 0; i < COUNT_OF(texts); i++)
            *texts[i] = arena_copy(arena, *texts[i]);
        slot->value = *vector_add(&entries->list) =
            memcpy(arena_allocate(arena, 1, sizeof entry), &entry, sizeof entry);
    }
    entries->counts[entry.standing]++;
    return ++((struct job_entry *)slot->value)->count == 1;
}

static int by_standing(const void *left, const void *right)
{
    const struct job_entry *a = *(struct job_entry *const *)left, *b = *(struct job_entry *const *)right;
    return COMPARE(a->standing, b->standing) ?: strcmp(a->title, b->title);
}

void job_entries_sort(struct job_entries *entries)
{
    vector_sort(&entries->list, by_standing);
}

const char *standing_name(enum standing standing)
{
    return (const char *const[]){"new",     "regressed", "uncertain", "crash",   "leak",
                                 "no core", "error",     "known",     "expected"}[standing];
}

void job_entries_headline(const struct job_entries *entries, struct buffer *out)
{
    int64_t crashes = 0, errors = entries->counts[STANDING_ERROR];
    for (enum standing standing = 0; standing < STANDING_COUNT; standing++)
        crashes += standing == STANDING_ERROR ? 0 : entries->counts[standing];
    if (crashes)
        buffer_append_text(out, counted(crashes, "crash").text);
    else
        buffer_append_text(out, errors ? "no crash read" : "no crashes");
    const char *separator = ": ";
    for (enum standing standing = 0; standing < STANDING_COUNT; standing++) {
        if (!entries->counts[standing] || standing == STANDING_ERROR || standing == STANDING_UNJUDGED)
            continue;
        buffer_printf(out, "%s%s %s", separator, in_thousands(entries->counts[standing]).text,
                      standing == STANDING_NO_CORE ? "without a core"
                      : standing == STANDING_LEAK  ? "for leaks"
                                                   : standing_name(standing));
        separator = ", ";
    }
    if (errors)
        buffer_printf(out, "; %s", counted(errors, "error").text);
}
