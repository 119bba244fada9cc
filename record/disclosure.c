#include "record/disclosure.h"

#include "base/text.h"
#include "record/fields.h"

#include <ctype.h>
#include <inttypes.h>

enum { MOST_SMALL = 0xffff, FEWEST_LETTERS = 3 };
/* A record has no map of the process, so an address in it is known by being near one that is known. A program
 * that is not position-independent lies among plain numbers, so there it must be much nearer. */
#define HIGH_REACH (4 * GIB)
#define LOW_REACH (2 * MIB)

/* An address that is known to be in the process. */
typedef VECTOR(uint64_t) anchor_list;

static bool is_within(uint64_t a, uint64_t b, uint64_t reach)
{
    return MAX(a, b) - MIN(a, b) <= reach;
}

/* Negative ones too, of 64 or of 32 bits. */
static bool is_small(uint64_t value)
{
    return value <= MOST_SMALL || ~value <= MOST_SMALL || (value ^ UINT32_MAX) <= MOST_SMALL;
}

/* What allocators and sanitizers fill memory with, perhaps with a member's offset added. */
static bool is_poison(uint64_t value)
{
    static const uint32_t FILLS[] = {0x55555555, 0x5a5a5a5a, 0x6b6b6b6b, 0xa5a5a5a5, 0xaaaaaaaa, 0xabababab,
                                     0xbebebebe, 0xcccccccc, 0xcdcdcdcd, 0xdddddddd, 0xdfdfdfdf, 0xfdfdfdfd,
                                     0xfefefefe, 0xdeadbeef, 0xdeadc0de, 0xbaadf00d, 0xfeeefeee};
    for (size_t i = 0; i < COUNT_OF(FILLS); i++)
        if (value == FILLS[i] || value - ((uint64_t)FILLS[i] << 32 | FILLS[i]) < 4 * KIB)
            return true;
    return value - 0xdead000000000000 < 4 * KIB;
}

/* Whether it may be a piece of a string, in UTF-8 or UTF-16, that is cut at any byte or ends within the word.
 * The lowest byte may be anything, since a bad address is often such a piece plus an offset. */
static bool is_text(uint64_t value)
{
    char bytes[sizeof value];
    size_t letters = 0, at = 1;
    memcpy(bytes, &value, sizeof value);
    for (; at < 4 && (bytes[at] & 0xc0) == 0x80; at++)
        letters++;
    for (size_t length; at < sizeof bytes; at += length) {
        uint32_t character = 0;
        length = utf8_character(bytes + at, sizeof bytes - at, &character);
        bool cut = !length && at >= 5 && (uint8_t)bytes[at] >= 0xc2 && (uint8_t)bytes[at] <= 0xf4;
        if (cut)
            return letters >= FEWEST_LETTERS;
        if (!length ||
            (character && character < 0x80 && !isprint((int)character) && !isspace((int)character)))
            return false;
        letters += character ? length : 0;
    }
    return letters >= FEWEST_LETTERS;
}

enum hidden address_hidden(uint64_t address, enum disclosure disclosure)
{
    if (disclosure == DISCLOSE_ALL || address <= MOST_SMALL)
        return NOT_HIDDEN;
    if (disclosure == DISCLOSE_REDACTED)
        return HIDDEN_DATA;
    return is_text(address) && !is_poison(address) ? HIDDEN_TEXT : NOT_HIDDEN;
}

const char *text_disclosed(struct arena *arena, const char *text, enum disclosure disclosure)
{
    if (!text || !strstr(text, "0x"))
        return text;
    char *copy = arena_copy(arena, text);
    for (char *at = copy; (at = strstr(at, "0x")); at += strlen("0x")) {
        char *digits = at + strlen("0x"), *end = digits + strspn(digits, HEX_DIGITS "ABCDEF");
        /* Only a number past 0xffff is hidden, and its digits have room for the ellipsis. */
        if (end - digits > 4 && address_hidden(strtoull(digits, NULL, 16), disclosure)) {
            memmove(digits + strlen("…"), end, strlen(end) + 1);
            memcpy(digits, "…", sizeof "…" - 1);
        }
    }
    return copy;
}

const char *word_text(struct arena *arena, struct maybe word)
{
    if (word.hidden)
        return word.hidden == HIDDEN_TEXT ? "(text)" : "(hidden)";
    return word.known ? arena_format(arena, "0x%" PRIx64, (uint64_t)word.value) : NULL;
}

struct disclosing {
    struct arena *arena;
    const struct record *record; /* the original */
    enum disclosure disclosure;
    anchor_list anchors;
};

static bool points_into_process(const struct red_zone_word *word)
{
    return word->kind == WORD_RETURN_ADDRESS || word->kind == WORD_CODE || word->kind == WORD_STACK ||
           word->kind == WORD_DATA || word->kind == WORD_HEAP;
}

static void find_anchors(struct disclosing *work)
{
    const struct record *record = work->record;
    bool pc_is_sound = record->frames.count && record->frames.items->module && !record->features.arrival;
    FOR_EACH (word, &record->registers) {
        bool is_pc = text_equal(word->name, "rip") || text_equal(word->name, "pc");
        bool is_sp = text_equal(word->name, "rsp") || text_equal(word->name, "sp");
        if ((is_pc && pc_is_sound) || (is_sp && !is_text(word->value)))
            *vector_add(&work->anchors) = word->value;
    }
    FOR_EACH (word, &record->red_zone)
        if (word->value.known && points_into_process(word))
            *vector_add(&work->anchors) = (uint64_t)word->value.value;
    if (record->fault_address.known && record->features.fault_mapped.value)
        *vector_add(&work->anchors) = (uint64_t)record->fault_address.value;
}

static bool is_in_process(const struct disclosing *work, uint64_t value)
{
    FOR_EACH (anchor, &work->anchors) {
        bool is_high = *anchor > 2 * HIGH_REACH;
        if (is_within(value, *anchor, is_high ? HIGH_REACH : LOW_REACH) &&
            (is_high || value == *anchor || !is_text(value)))
            return true;
    }
    return false;
}

static bool is_near(uint64_t value, struct maybe address)
{
    return address.known && is_within(value, (uint64_t)address.value, MOST_SMALL);
}

static enum hidden word_hidden(const struct disclosing *work, uint64_t value)
{
    const struct record *record = work->record;
    if (work->disclosure == DISCLOSE_REDACTED)
        return value ? HIDDEN_DATA : NOT_HIDDEN;
    if (is_small(value) || is_poison(value) || is_in_process(work, value))
        return NOT_HIDDEN;
    if (is_text(value))
        return HIDDEN_TEXT;
    bool is_bad_address = is_near(value, record->fault_address) || is_near(value, record->features.target);
    return is_bad_address ? NOT_HIDDEN : HIDDEN_DATA;
}

static void hide(struct maybe *word, enum hidden hidden)
{
    if (word->known && hidden)
        *word = (struct maybe){.hidden = hidden};
}

static void disclose_address(const struct disclosing *work, struct maybe *address)
{
    if (work->disclosure == DISCLOSE_REDACTED || !is_in_process(work, (uint64_t)address->value))
        hide(address, address_hidden((uint64_t)address->value, work->disclosure));
}

static void disclose_fields(const struct disclosing *work, const struct field *fields, void *owner)
{
    for (const struct field *field = fields; field->name; field++)
        if (field->type == FIELD_ADDRESS)
            disclose_address(work, field_number(field, owner));
}

static void *copy_items(struct arena *arena, const void *items, size_t count, size_t size)
{
    return count ? memcpy(arena_allocate(arena, count, size), items, count * size) : NULL;
}
/* Gives a list of the copy items of its own. */
#define DETACH(arena, list) \
    ((list)->items = copy_items(arena, (list)->items, (list)->count, sizeof *(list)->items))

/* A frame outside every module has its raw address, which an overflow may have written. The values of
 * variables are no evidence. */
static void disclose_frames(const struct disclosing *work, frame_list *frames)
{
    DETACH(work->arena, frames);
    FOR_EACH (frame, frames) {
        if (!frame->module)
            disclose_address(work, &frame->offset);
        frame->variables.items = NULL;
        frame->variables.count = 0;
    }
}

static void disclose_words(const struct disclosing *work, struct record *shown)
{
    if (work->disclosure == DISCLOSE_REDACTED)
        shown->registers.count = 0;
    DETACH(work->arena, &shown->registers);
    FOR_EACH (word, &shown->registers) {
        bool is_flags = text_equal(word->name, "eflags") || text_equal(word->name, "pstate");
        word->hidden = is_flags ? NOT_HIDDEN : word_hidden(work, word->value);
        if (word->hidden)
            word->value = 0;
    }
    DETACH(work->arena, &shown->red_zone);
    /* Upwards, as strings run: the last letters of one look like a small number. */
    bool follows_text = false;
    for (size_t i = shown->red_zone.count; i-- > 0;) {
        struct maybe *word = &shown->red_zone.items[i].value;
        bool ends_text = follows_text && word->value && (uint64_t)word->value <= MOST_SMALL;
        hide(word, ends_text ? HIDDEN_TEXT : word_hidden(work, (uint64_t)word->value));
        follows_text = word->hidden == HIDDEN_TEXT && !ends_text;
    }
}

static void disclose_texts(const struct disclosing *work, struct record *shown)
{
    const char **texts[] = {&shown->message, &shown->instruction, &shown->features.impossible};
    if (work->disclosure == DISCLOSE_REDACTED)
        shown->message = NULL;
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        *texts[i] = text_disclosed(work->arena, *texts[i], work->disclosure);
    DETACH(work->arena, &shown->problems);
    FOR_EACH (problem, &shown->problems)
        *problem = text_disclosed(work->arena, *problem, work->disclosure);
}

const struct record *record_disclosed(struct arena *arena, const struct record *record,
                                      enum disclosure disclosure)
{
    if (disclosure == DISCLOSE_ALL)
        return record;
    struct disclosing work = {arena, record, disclosure};
    struct record *shown = copy_items(arena, record, 1, sizeof *record);
    find_anchors(&work);
    disclose_fields(&work, RECORD_FIELDS, shown);
    disclose_fields(&work, FEATURE_FIELDS, &shown->features);
    disclose_words(&work, shown);
    disclose_texts(&work, shown);
    disclose_frames(&work, &shown->frames);
    DETACH(arena, &shown->threads);
    FOR_EACH (group, &shown->threads) {
        disclose_address(&work, &group->lock);
        disclose_frames(&work, &group->frames);
    }
    vector_release(&work.anchors);
    return shown;
}
