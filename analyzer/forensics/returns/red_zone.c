/* The words under the stack pointer, and what each points at. */
#include "analyzer/forensics/crash.h"

#include <ctype.h>
#include <inttypes.h>

static void describe_code(struct crash *crash, uint64_t value, struct red_zone_word *word)
{
    struct process *process = crash->process;
    bool returns = code_call_before(process, value).kind == SITE_CALL;
    uint64_t start = code_function_start(process, value - returns);
    const char *name = start ? code_name(process, value - returns) : NULL;
    const struct module *module = module_at(process, value);
    word->kind = returns ? WORD_RETURN_ADDRESS : WORD_CODE;
    if (name)
        word->points_at = arena_format(&crash->record->arena, "%s+0x%" PRIx64, name, value - start);
    else if (module)
        word->points_at = crash_module_offset(crash, module, value);
}

static bool is_text(uint64_t value)
{
    for (int byte = 0; byte < 8; byte++)
        if (!isprint((int)(value >> 8 * byte & 0xff)))
            return false;
    return true;
}

static void describe_word(struct crash *crash, struct region stack, uint64_t value,
                          struct red_zone_word *word)
{
    struct process *process = crash->process;
    const struct module *module = module_at(process, value);
    uint64_t sp = crash_sp(crash);
    if (!value) {
        word->kind = WORD_ZERO;
    } else if (region_has(stack, value)) {
        word->kind = WORD_STACK;
        /* The distance to anything further up changes from run to run. */
        if (value - sp + PAGE / 4 < PAGE / 2)
            word->points_at = arena_format(&crash->record->arena, "sp%c0x%" PRIx64, value < sp ? '-' : '+',
                                           value < sp ? sp - value : value - sp);
    } else if (memory_is_code(process, value)) {
        describe_code(crash, value, word);
    } else if (module) {
        word->kind = WORD_DATA;
        word->points_at = crash_module_offset(crash, module, value);
    } else if (memory_allows(process, value, PF_R)) {
        word->kind = WORD_HEAP;
    } else {
        word->kind = is_text(value) ? WORD_TEXT : WORD_OTHER;
    }
}

void crash_describe_red_zone(struct crash *crash)
{
    uint64_t sp = crash_sp(crash), value;
    struct region stack = memory_stack(crash->process, sp);
    if (stack.end == core_auxv(&crash->process->core, AT_RANDOM))
        stack.end = memory_region(crash->process, stack.start).end;
    for (int64_t offset = -8; offset >= -RED_ZONE; offset -= 8) {
        struct red_zone_word *word = vector_add(&crash->record->red_zone);
        word->offset = known(offset);
        if (!memory_word(crash->process, sp + (uint64_t)offset, &value))
            continue;
        word->value = known((int64_t)value);
        describe_word(crash, stack, value, word);
    }
}
