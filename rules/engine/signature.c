#include "rules/engine/signature.h"

#include "base/text.h"
#include "rules/engine/assertion.h"
#include "rules/engine/module_name.h"
#include "rules/engine/python_frames.h"
#include "rules/engine/source_name.h"
#include "rules/hangs/hang.h"

#include <inttypes.h>

enum { TURNS_OF_A_CYCLE = 3 };

/* A site while it is being filled. */
struct site_builder {
    struct record *record;
    struct site site;
    size_t most;
};

void frames_judge(struct frame_lists *lists, frame_list *frames)
{
    FOR_EACH (frame, frames) {
        frame->role = frame_lists_role(lists, frame);
        frame->in_signature = false;
    }
    /* Whatever a fatal function called, a hook of the user's too, says only how the program ended. */
    bool is_dying = false;
    for (size_t i = frames->count; i-- > 0;) {
        struct frame *frame = &frames->items[i];
        if (is_dying && frame->role < CODE_ALLOCATOR)
            frame->role = CODE_SKIPPED;
        is_dying = is_dying || (frame->role == CODE_SKIPPED && frame_lists_is_fatal(lists, frame));
    }
    python_judge_extensions(frames);
}

const char *frame_name(struct arena *arena, const struct frame *frame)
{
    if (frame->function)
        return utf8_copy(arena, frame_source_name(arena, frame), LONGEST_FUNCTION);
    return arena_format(arena, "%s+0x%" PRIx64, utf8_copy(arena, frame->stable_module ?: frame->module ?: "", LONGEST_FUNCTION),
                        (uint64_t)frame->offset.value);
}

/* The first analyzer left the class off a lambda that GCC had inlined in a local function. But the frames
 * that hold such a lambda have its function's whole name: as their own, or in their template arguments. */
static const char *name_on_stack(struct arena *arena, const struct record *record, const struct frame *frame)
{
    const char *name = frame_name(arena, frame);
    if (record->analyzer.value != 1 || !frame->function || !strstr(frame->function, "::{lambda}"))
        return name;
    for (const struct frame *outer = frame + 1; outer < record->frames.items + record->frames.count;
         outer++) {
        const char *whole = outer->function ? whole_name_in(arena, outer->function, name) : NULL;
        if (whole)
            return utf8_copy(arena, whole, LONGEST_FUNCTION);
        if (!outer->inlined.value)
            break;
    }
    return name;
}

size_t signature_functions(const struct frame_lists *lists)
{
    return lists->signature_functions ?: USUAL_SIGNATURE_FUNCTIONS;
}

/* The best code that the stack has: the user's, or else a library's, or else the runtime's. */
static enum frame_role naming_role(const struct record *record)
{
    enum frame_role best = CODE_RUNTIME;
    FOR_EACH (frame, &record->frames)
        best = MIN(best, frame->role);
    return best;
}

/* A function like die() says how the program ended, and its caller says why. The last function that could
 * name the crash always stays. */
static void pass_over_dying(struct record *record, struct frame_lists *lists, enum frame_role naming)
{
    struct frame *dying = NULL;
    FOR_EACH (frame, &record->frames) {
        if (frame->role != naming)
            continue;
        if (dying)
            dying->role = CODE_NEVER_RETURNS;
        if (!frame->noreturn.value || frame_lists_insist_on(lists, frame))
            return;
        dying = frame;
    }
}

/* Leaving out a function that is there already folds recursion, mutual too. */
static void add_function(struct site_builder *builder, struct frame *frame, const char *name)
{
    struct site *site = &builder->site;
    for (size_t i = 0; i < site->count; i++)
        if (!strcmp(site->functions[i], name))
            return;
    if (site->count == builder->most)
        return;
    if (!site->count)
        site->module = frame->module;
    site->functions[site->count++] = name;
    frame->in_signature = true;
}

/* After a bad return, the function that returned has no frame, but it comes first. */
static void add_returner(struct site_builder *builder, struct frame_lists *lists, enum frame_role naming)
{
    struct arena *arena = &builder->record->arena;
    const char *name = builder->record->returned_from, *plus = name ? strrchr(name, '+') : NULL;
    struct frame frame = {.function = name};
    uint64_t offset;
    if (!name)
        return;
    if (plus && text_to_address(plus + 1, &offset))
        frame = (struct frame){arena_copy_span(arena, name, (size_t)(plus - name)),
                               .offset = known((int64_t)offset)};
    frame.stable_module = stable_module_name(builder->record, frame.module);
    if (frame_lists_role(lists, &frame) <= naming)
        add_function(builder, &frame, frame_name(arena, &frame));
}

struct visits {
    const char *name;
    struct frame *first, *last;
    size_t count;
};

static int by_name(const void *a, const void *b)
{
    return strcmp(((const struct visits *)a)->name, ((const struct visits *)b)->name);
}

/* A frame in the midst of the recursion: where most were left out, or else the middle one. */
static const struct frame *midst_of(const frame_list *frames)
{
    const struct frame *midst = &frames->items[frames->count / 2];
    FOR_EACH (frame, frames)
        if (frame->omitted.value > midst->omitted.value)
            midst = frame;
    return midst;
}

/* Where a runaway recursion meets the end of the stack is chance, and so is who started it. Its site is the
 * functions of the cycle alone, in alphabetical order. They recur on both sides of its midst, unlike those of
 * a short recursion at either end. */
static void add_cycle(struct site_builder *builder, enum frame_role naming)
{
    struct record *record = builder->record;
    GUARD(map_release) struct map by_function = {0};
    GUARD(vector_release) VECTOR(struct visits) cycle = {0};
    FOR_EACH (frame, &record->frames) {
        if (frame->role != naming)
            continue;
        const char *name = name_on_stack(&by_function.keys, record, frame);
        struct map_entry *entry = map_add(&by_function, name, strlen(name));
        entry->value = entry->value ?: arena_allocate(&by_function.keys, 1, sizeof(struct visits));
        struct visits *visits = entry->value;
        *visits = (struct visits){name, visits->first ?: frame, frame, visits->count + 1};
    }
    const struct frame *midst = by_function.count ? midst_of(&record->frames) : NULL;
    /* A stack that was cut short may end there. */
    bool has_far_side = record->features.chain_end == CHAIN_ROOT;
    for (struct map_entry *entry = NULL; (entry = map_next(&by_function, entry));) {
        const struct visits *visits = entry->value;
        if (visits->count >= TURNS_OF_A_CYCLE && visits->first <= midst &&
            (visits->last > midst || !has_far_side))
            *vector_add(&cycle) = *visits;
    }
    vector_sort(&cycle, by_name);
    FOR_EACH (member, &cycle)
        add_function(builder, member->first, arena_copy(&record->arena, member->name));
}

static bool holds_own_code(const struct record *record, const char *module)
{
    FOR_EACH (frame, &record->frames)
        if (frame->role == CODE_OWN && text_equal(frame->module, module))
            return true;
    return !module || text_equal(module, record->program);
}

/* The innermost frame of a third-party shared library that the user's code had called, or NULL. Offsets
 * change with each build of the library, so a frame with a name comes first. */
static struct frame *frame_in_shared_library(struct record *record)
{
    struct frame *nameless = NULL;
    FOR_EACH (frame, &record->frames) {
        if (frame->role == CODE_OWN)
            break;
        if (frame->role != CODE_LIBRARY || frame->noreturn.value || holds_own_code(record, frame->module))
            continue;
        if (frame->function)
            return frame;
        nameless = nameless ?: frame;
    }
    return nameless;
}

/* A deadlock is the functions on its cycle, in alphabetical order. Any other hang is the stack of its cause.
 */
static void add_hang(struct site_builder *builder, const struct hang *hang)
{
    struct arena *arena = &builder->record->arena;
    GUARD(vector_release) VECTOR(struct visits) members = {0};
    for (size_t i = 0; i < hang->count; i++) {
        struct frame *first = hang_frame(hang->groups[i]);
        FOR_EACH (frame, &hang->groups[i]->frames)
            if (first && (frame == first || (!hang->is_cycle && frame > first && frame->role == first->role)))
                *vector_add(&members) = (struct visits){frame_name(arena, frame), frame};
    }
    if (hang->is_cycle) {
        vector_sort(&members, by_name);
        builder->most = MOST_SITE_FUNCTIONS;
    }
    FOR_EACH (member, &members)
        add_function(builder, member->first, member->name);
}

/* Generated code that no frame of the user's lies inside of, or NULL. Its functions have no names, and the
 * native code that entered it is not to blame. */
static struct frame *innermost_generated(struct record *record)
{
    FOR_EACH (frame, &record->frames) {
        if (frame->role == CODE_OWN || frame->kind == FRAME_PYTHON)
            break;
        if (frame->kind == FRAME_GENERATED && frame->role == CODE_NAMELESS)
            return frame;
    }
    return NULL;
}

static void add_frames(struct site_builder *builder, enum frame_role naming)
{
    struct record *record = builder->record;
    struct frame *generated = innermost_generated(record);
    FOR_EACH (frame, &record->frames) {
        if (builder->site.count == builder->most)
            return;
        if (frame->role == naming)
            add_function(builder, frame, name_on_stack(&record->arena, record, frame));
        if (frame != generated)
            continue;
        const char *program = utf8_copy(&record->arena, record->program ?: "a program", LONGEST_FUNCTION);
        add_function(builder, frame, arena_format(&record->arena, "generated code in %s", program));
        if (naming != CODE_OWN)
            return;
    }
}

/* An optimised `return serve(count, words);` leaves main no frame. glibc calls main, and nothing else of the
 * program's, from two frames under _start; but debug info gives its constructors a second one, call_init. */
static bool main_left_by_a_jump(const frame_list *frames)
{
    if (frames->count < 4)
        return false;
    const struct frame *called = &frames->items[frames->count - 4];
    return text_equal(called[3].function, "_start") && called->role == CODE_OWN && called->function &&
           called[1].role != CODE_OWN && called[2].role != CODE_OWN &&
           !text_equal(called[1].function, "call_init");
}

struct site site_of(struct record *record, struct frame_lists *lists, size_t most)
{
    struct arena *arena = &record->arena;
    struct assertion assertion = assertion_in(arena, record->message);
    struct site_builder builder = {
        record, {.condition = assertion.condition}, MIN(most, MOST_SITE_FUNCTIONS)};
    frames_judge(lists, &record->frames);
    FOR_EACH (frame, &record->frames)
        frame->stable_module = frame->function ? NULL : stable_module_name(record, frame->module);
    FOR_EACH (group, &record->threads)
        frames_judge(lists, &group->frames);
    struct hang hang = hang_of(record);
    add_hang(&builder, &hang);
    if (builder.site.count) {
        builder.site.condition = NULL;
        return builder.site;
    }

    enum frame_role naming = naming_role(record);
    /* An optimiser that knows assert() to fail leaves a copy of its function that never returns. */
    bool asserted_in_place = assertion.condition && strstr(record->message, "Assertion `") &&
                             !assertion_is_unconditional(&assertion);
    if (!asserted_in_place)
        pass_over_dying(record, lists, naming);
    if (record->features.stack_exhausted.value)
        add_cycle(&builder, naming);
    if (builder.site.count)
        return builder.site;

    add_returner(&builder, lists, naming);
    struct frame *in_library =
        naming == CODE_OWN && !builder.site.count ? frame_in_shared_library(record) : NULL;
    if (in_library) {
        builder.site.library_function = frame_name(arena, in_library);
        in_library->in_signature = true;
    }
    add_frames(&builder, naming);
    if (main_left_by_a_jump(&record->frames))
        add_function(&builder, &(struct frame){0}, "main");
    return builder.site;
}

const char *signature_of(struct record *record, const struct site *site)
{
    struct arena *arena = &record->arena;
    GUARD(buffer_release) struct buffer functions = {.limit = MIB};
    if (site->library_function)
        buffer_append_text(&functions, site->library_function);
    for (size_t i = 0; i < site->count; i++)
        buffer_add_item(&functions, " | ", "%s", site->functions[i]);
    if (!site->count)
        buffer_printf(&functions, "somewhere in %s",
                      utf8_copy(arena, record->program ?: "an unknown program", LONGEST_FUNCTION));
    /* An allocator's own checks differ from one allocator to the next. */
    if (site->condition && !text_equal(record->label, "heap-corruption"))
        buffer_printf(&functions, " [%s]", site->condition);
    return arena_format(arena, "%s: %s", record->label, buffer_text(&functions));
}
