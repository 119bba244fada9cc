#include "rules/engine/signature.h"

#include "base/text.h"

#include <inttypes.h>

enum { FRAMES_OF_A_CYCLE = 256, TURNS_OF_A_CYCLE = 3 };

/* These two give NULL for what is not meaningful. */

static const char *frame_name(struct record *record, struct skip_list *skip, const struct frame *frame)
{
    if (frame->trust == TRUST_SCAN)
        return NULL;
    if (frame->function)
        return meaningful_name(skip, &record->arena, frame->function);
    /* Outside any module, an address differs from run to run. */
    if (!frame->module || !frame->offset.known || skip_list_has_module(skip, frame->module))
        return NULL;
    return arena_format(&record->arena, "%s+0x%" PRIx64,
                        utf8_copy(&record->arena, frame->module, LONGEST_FUNCTION),
                        (uint64_t)frame->offset.value);
}

static const char *returned_from_name(struct record *record, struct skip_list *skip)
{
    const char *name = record->returned_from, *plus = name ? strrchr(name, '+') : NULL;
    uint64_t offset;
    if (plus && text_to_address(plus + 1, &offset)) {
        struct frame frame = {.module = arena_copy_span(&record->arena, name, (size_t)(plus - name)),
                              .offset = known((int64_t)offset)};
        return frame_name(record, skip, &frame);
    }
    return name ? meaningful_name(skip, &record->arena, name) : NULL;
}

/* Leaving out a function that is there already folds recursion, mutual too. */
static void site_add(struct site *site, const char *name)
{
    for (size_t i = 0; i < site->count; i++)
        if (text_equal(site->functions[i], name))
            return;
    if (name && site->count < SIGNATURE_FUNCTIONS)
        site->functions[site->count++] = name;
}

static int by_text(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* Where a runaway recursion meets the end of the stack is chance. So its site is the functions of the cycle,
 * in alphabetical order, and not what they last called. Gives the index of the frame to go on from. */
static size_t add_cycle(struct site *site, struct record *record, struct skip_list *skip)
{
    const char *names[FRAMES_OF_A_CYCLE], *cycle[FRAMES_OF_A_CYCLE];
    size_t count = MIN(record->frames.count, FRAMES_OF_A_CYCLE), members = 0, last = 0;
    for (size_t i = 0; i < count; i++) {
        names[i] = frame_name(record, skip, &record->frames.items[i]);
        size_t turns = 0;
        for (size_t j = 0; names[i] && j <= i && turns < TURNS_OF_A_CYCLE; j++)
            turns += text_equal(names[j], names[i]);
        if (turns == TURNS_OF_A_CYCLE)
            cycle[members++] = names[last = i];
    }
    qsort(cycle, members, sizeof *cycle, by_text);
    for (size_t i = 0; i < members; i++)
        site_add(site, cycle[i]);
    return last;
}

struct site site_of(struct record *record, struct skip_list *skip)
{
    struct site site = {0};
    site_add(&site, returned_from_name(record, skip));
    size_t first = record->features.stack_exhausted.value ? add_cycle(&site, record, skip) : 0;
    for (size_t i = 0; i < record->frames.count; i++) {
        struct frame *frame = &record->frames.items[i];
        const char *name = frame_name(record, skip, frame);
        size_t before = site.count;
        site_add(&site, i >= first ? name : NULL);
        frame->role = name ? CODE_OWN : CODE_SKIPPED;
        frame->in_signature = site.count > before;
    }
    return site;
}

const char *signature_of(struct record *record, const struct site *site)
{
    struct arena *arena = &record->arena;
    if (!site->count)
        return arena_format(arena, "%s: somewhere in %s", record->label,
                            record->program ? utf8_copy(arena, record->program, LONGEST_FUNCTION)
                                            : "an unknown program");
    const char *const *names = site->functions;
    return arena_format(arena, "%s: %s%s%s%s%s", record->label, names[0], names[1] ? " | " : "",
                        names[1] ? names[1] : "", names[2] ? " | " : "", names[2] ? names[2] : "");
}
