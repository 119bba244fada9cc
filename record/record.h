/* One crash: what the analyzer found, where and when it happened, and what the rules made of it.
 * docs/record.md describes every field. Zero means unknown throughout: NULL text, or a `maybe` that is not
 * `known`. All text is valid UTF-8, and lives in the record's arena or for ever. */
#pragma once

#include "base/arena.h"
#include "base/vector.h"
#include "record/choices.h"

enum {
    RECORD_FORMAT = 1,
    RECORD_MOST_TEXT = 4096,  /* bytes in one string */
    RECORD_MOST_ITEMS = 8192, /* entries in one list */
};

/* What stands in place of a word that its reader may not see (record/disclosure.h). */
enum hidden { NOT_HIDDEN, HIDDEN_TEXT, HIDDEN_DATA };

/* An integer, an address, a flag or a time (base/time.h) that may be unknown. */
struct maybe {
    int64_t value;
    bool known;
    enum hidden hidden; /* a hidden value is not known */
};

static inline struct maybe known(int64_t value)
{
    return (struct maybe){value, true};
}

/* An argument or a local variable. */
struct frame_variable {
    const char *name, *type, *value;
};

struct frame {
    const char *module, *function, *file;
    CHOICE(trust, trust);
    CHOICE(frame_kind, kind);
    struct maybe noreturn; /* the function does nothing but end the process, as die() does */
    struct maybe offset, line;
    struct maybe inlined; /* "inline" */
    struct maybe omitted; /* how many frames of a deep recursion are left out after this one */
    /* Only on request, and never stored. They are in the arena; `items` is NULL without debug info. */
    struct {
        struct frame_variable *items;
        size_t count;
    } variables;
    /* Looked up for one reader (ingest/source_code.h), and in no stored or packed form. */
    struct {
        const char **lines;
        size_t count;
        int64_t first_line;
        const char *url;
    } source;

    /* Derived by the rules, and not stored. */
    enum frame_role role;
    bool in_signature;
    const char *stable_module; /* what a signature calls the module, if that is set */
};
typedef VECTOR(struct frame) frame_list;

struct record_module {
    const char *name, *build_id, *version;
    CHOICE(module_symbols, symbols); /* zero for a module that the stack does not enter */
};

struct red_zone_word {
    struct maybe offset; /* from the stack pointer: -8 to -128 */
    struct maybe value;
    CHOICE(word_kind, kind);
    const char *points_at;
};

struct named_word {
    const char *name;
    uint64_t value;
    enum hidden hidden;
};

struct attribute {
    const char *key, *value;
};

/* Threads that have one stack, and wait for the same thing. */
struct thread_group {
    VECTOR(int64_t) tids; /* at least one; the first RECORD_MOST_ITEMS of them */
    struct maybe count;
    const char *name; /* of the first */
    CHOICE(thread_role, state);
    CHOICE(wait_kind, waits_for);
    struct maybe lock; /* its address */
    const char *lock_name;
    struct maybe holder;  /* the thread that holds the lock, or is being joined */
    struct maybe waiters; /* threads that wait for it, directly or through others */
    frame_list frames;
};

/* The facts that rules test. They grow with the analyzer, so walk FEATURE_FIELDS and do not list them. */
struct features {
    CHOICE(signal_sender, sender);
    CHOICE(handler_outcome, handler);
    CHOICE(arrival_kind, arrival);
    CHOICE(fault_access, access);
    CHOICE(slip_evidence, slip_evidence);
    CHOICE(chain_end, chain_end);
    CHOICE(libunwind_verdict, cross_check);
    const char *impossible, *slip_function, *flipped_register, *poison;
    struct maybe handler_on_stack, aborted, panicked, target, fault_mapped, near_null, flipped_bit;
    struct maybe stack_slip, stack_exhausted, stack_depth, return_slot_damaged;
    const char *system_call;
    struct maybe among_libraries, has_exception, allocation_stack;
    struct maybe unwinding, race_proof, race_replay, truncated;
    struct maybe culprit_frame, culprit_null, wait_cycle, blocked_threads, gil_holder;
};

struct record {
    struct arena arena;

    const char *id, *source;
    struct maybe core_size; /* bytes of the copy that was read */
    struct maybe analyzer;  /* ANALYZER_VERSION of the analysis */

    struct maybe time, cpu;
    const char *host, *cpu_model;
    CHOICE(origin, time_from);
    CHOICE(origin, host_from);
    CHOICE(origin, cpu_from);
    CHOICE(origin, cpu_model_from);
    VECTOR(struct attribute) labels;

    const char *program, *build_id, *arch;
    struct maybe pid, tid, thread_count, sender_pid;

    const char *signal, *si_code, *instruction;
    struct maybe fault_address;
    VECTOR(struct named_word) registers;
    frame_list frames;
    VECTOR(struct record_module) modules;
    const char *returned_from;
    const char *culprit; /* the source expression whose value was the bad pointer */
    VECTOR(struct red_zone_word) red_zone;
    const char *exception, *message;
    const char *traceparent; /* the process's TRACEPARENT */
    struct features features;
    text_list problems;
    VECTOR(struct thread_group) threads; /* of a hang, or under --all-threads */
    bool has_variables;                  /* they were asked for */

    /* Derived by the rules. */
    const char *label, *signature, *symbol;
    const char *symbol_module; /* of the frame that gave the symbol; not stored */
    text_list tags;
};

struct record *record_new(void);
void record_free(struct record *record);
DEFINE_GUARD(struct record *, record_free)

/* A copy that is fit for the record: valid UTF-8, cut to RECORD_MOST_TEXT. NULL for NULL. */
const char *record_text(struct record *record, const char *text);
/* Adds a problem, unless the record has it already. */
void record_add_problem(struct record *record, const char *format, ...) PRINTF_LIKE(2, 3);
/* Adds or replaces one of `labels`, which stay sorted by key. Copies both strings. */
void record_set_label(struct record *record, const char *key, const char *value);
struct maybe record_register(const struct record *record, const char *name);
