#include "analyzer/unwind/libunwind_check.h"

#include "analyzer/process/signal_frame.h"

#include <libunwind.h>

#if defined(__x86_64__)
#define NATIVE_ARCH (&ARCH_X86_64)
#elif defined(__aarch64__)
#define NATIVE_ARCH (&ARCH_AARCH64)
#else
#define NATIVE_ARCH NULL
#endif

enum { MOST_STEPS = 1024, MOST_READS = 1 << 22 };

/* Exported for perf and the like, but declared in no header. */
extern int UNW_OBJ(dwarf_search_unwind_table)(unw_addr_space_t, unw_word_t, unw_dyn_info_t *,
                                              unw_proc_info_t *, int, void *);

struct target {
    struct process *process;
    const struct registers *registers;
    size_t reads;
};

static int find_proc_info(unw_addr_space_t space, unw_word_t pc, unw_proc_info_t *info, int wants_rules,
                          void *context)
{
    struct target *target = context;
    uint64_t linked;
    struct build *build = build_at(target->process, pc, &linked);
    if (!build || !build->functions.count)
        return -UNW_ENOINFO;
    uint64_t bias = pc - linked;
    unw_dyn_info_t table = {
        .start_ip = pc,
        .end_ip = pc + 1,
        .format = UNW_INFO_FORMAT_REMOTE_TABLE,
        .u.rti = {.segbase = build->functions.header + bias,
                  .table_len = build->functions.count * 8 / sizeof(unw_word_t),
                  .table_data = build->functions.address + bias},
    };
    return UNW_OBJ(dwarf_search_unwind_table)(space, pc, &table, info, wants_rules, context);
}

static void put_unwind_info(UNUSED unw_addr_space_t space, UNUSED unw_proc_info_t *info, UNUSED void *context)
{
}

static int get_dyn_info_list_addr(UNUSED unw_addr_space_t space, UNUSED unw_word_t *address,
                                  UNUSED void *context)
{
    return -UNW_ENOINFO;
}

/* It reads whole words, even for the last bytes of a segment. */
static int access_mem(UNUSED unw_addr_space_t space, unw_word_t address, unw_word_t *word, int writes,
                      void *context)
{
    struct target *target = context;
    *word = 0;
    if (writes || target->reads++ > MOST_READS)
        return -UNW_EINVAL;
    return memory_read_some(target->process, address, word, sizeof *word) ? 0 : -UNW_EINVAL;
}

/* libunwind numbers the general registers as DWARF does, and the pc comes next. */
static int access_reg(UNUSED unw_addr_space_t space, unw_regnum_t number, unw_word_t *value, int writes,
                      void *context)
{
    struct target *target = context;
    uint64_t word = target->registers->pc;
    if (writes ||
        (number != target->process->arch->register_count && !register_get(target->registers, number, &word)))
        return -UNW_EBADREG;
    *value = word;
    return 0;
}

static int access_fpreg(UNUSED unw_addr_space_t space, UNUSED unw_regnum_t number, UNUSED unw_fpreg_t *value,
                        UNUSED int writes, UNUSED void *context)
{
    return -UNW_EBADREG;
}

struct opinion_frame {
    uint64_t pc, sp;
};
typedef VECTOR(struct opinion_frame) opinion_list;

static void unwind(struct process *process, const struct registers *registers, opinion_list *frames)
{
    static unw_accessors_t accessors = {find_proc_info, put_unwind_info, get_dyn_info_list_addr,
                                        access_mem,     access_reg,      access_fpreg};
    /* Its cache goes by run-time address, so an address space must not serve two cores. */
    unw_addr_space_t space = unw_create_addr_space(&accessors, 0);
    struct target target = {process, registers};
    unw_cursor_t cursor;
    if (!space)
        return;
    bool more = !unw_init_remote(&cursor, space, &target);
    while (more && frames->count < MOST_STEPS) {
        unw_word_t pc, sp;
        struct signal_frame signal;
        if (unw_get_reg(&cursor, UNW_REG_IP, &pc) || unw_get_reg(&cursor, UNW_REG_SP, &sp))
            break;
        /* Our walk lists neither a bad address nor a signal's trampoline. */
        bool is_trampoline = frames->count && code_call_before(process, pc).kind != SITE_CALL &&
                             signal_frame_at(process, sp, &signal);
        if (memory_is_code(process, pc) && !is_trampoline)
            *vector_add(frames) = (struct opinion_frame){pc, sp};
        more = unw_step(&cursor) > 0;
    }
    unw_destroy_addr_space(space);
}

/* Where it has no rule it guesses, so each of its frames must pass our test of a return address. */
static bool extend(struct process *process, struct walk *walk, const struct opinion_frame *next,
                   const struct opinion_frame *end)
{
    size_t before = walk->frames.count;
    for (; next < end && next->sp > next[-1].sp; next++) {
        uint64_t callee = walked_pc(&walk->frames.items[walk->frames.count - 1]);
        struct call_site site = code_call_before(process, next->pc);
        if (site.kind != SITE_CALL || code_call_fits(process, &site, callee) == FIT_NO)
            break;
        enum trust trust = code_rule(process, callee) ? TRUST_CFI : TRUST_SCAN;
        *vector_add(&walk->frames) = (struct walked_frame){next->pc, .trust = trust};
        const struct unwind_rule *rule = code_rule(process, next->pc - 1);
        if (rule && rule->returns == RETURN_NOWHERE)
            walk->end = CHAIN_ROOT;
    }
    return walk->frames.count > before;
}

struct libunwind_check libunwind_check(struct process *process, const struct registers *registers,
                                       struct walk *walk)
{
    GUARD(vector_release) opinion_list theirs = {0};
    if (process->arch != NATIVE_ARCH)
        return (struct libunwind_check){LIBUNWIND_UNAVAILABLE};
    unwind(process, registers, &theirs);
    size_t matched = 0;
    for (size_t i = 0; i < walk->frames.count; i++) {
        const struct walked_frame *ours = &walk->frames.items[i];
        if (ours->function_only || ours->has_left)
            continue;
        if (matched == theirs.count)
            return (struct libunwind_check){matched == MOST_STEPS ? LIBUNWIND_AGREES : LIBUNWIND_STOPS, i};
        if (theirs.items[matched].pc != ours->pc)
            return (struct libunwind_check){LIBUNWIND_DIFFERS, i, theirs.items[matched].pc};
        matched++;
        if (ours->omitted)
            return (struct libunwind_check){LIBUNWIND_AGREES};
    }
    bool extended = matched && walk->end != CHAIN_ROOT &&
                    extend(process, walk, theirs.items + matched, theirs.items + theirs.count);
    return (struct libunwind_check){extended ? LIBUNWIND_EXTENDS : LIBUNWIND_AGREES};
}
