/* The fields of a record that hold one of a few words. Inside the program each is an enum whose zero is
 * unknown. JSON, SQL and the rules see the word, from the table of names that goes with the enum. */
#pragma once

/* Declares such a field. An import may hold a word that this release does not know: the enum is zero then,
 * and the word is kept beside it, so that the record is stored and exported whole. */
#define CHOICE(type, name)               \
    struct {                             \
        enum type name;                  \
        const char *name##_unknown_word; \
    }
/* The word of such a field, or NULL: CHOICE_TEXT(TRUST_NAMES, frame->trust). */
#define CHOICE_TEXT(names, field) ((field) ? (names)[field] : field##_unknown_word)

/* Where a fact about time and place came from; a later one is better. */
enum origin {
    ORIGIN_NONE,
    ORIGIN_FILE_TIME,
    ORIGIN_CORE,
    ORIGIN_FILE_NAME,
    ORIGIN_XATTR,
    ORIGIN_METADATA,
    ORIGIN_PATH_PATTERN,
    ORIGIN_SIDECAR,
    ORIGIN_FLAG,
    ORIGIN_COUNT
};
enum trust {
    TRUST_UNKNOWN,
    TRUST_CONTEXT,
    TRUST_CFI,
    TRUST_FRAME_POINTER,
    TRUST_RECONSTRUCTED,
    TRUST_SCAN,
    TRUST_RUNTIME, /* a language runtime's own record of the stack */
};
enum frame_kind { FRAME_NATIVE, FRAME_PYTHON, FRAME_GENERATED };
/* A later one is better. */
enum module_symbols { SYMBOLS_NOT_NEEDED, SYMBOLS_MISSING, SYMBOLS_NAMES, SYMBOLS_DWARF };
enum word_kind {
    WORD_UNKNOWN,
    WORD_RETURN_ADDRESS,
    WORD_CODE,
    WORD_STACK,
    WORD_DATA,
    WORD_HEAP,
    WORD_TEXT,
    WORD_ZERO,
    WORD_OTHER
};
enum signal_sender { SENDER_UNKNOWN, SENDER_KERNEL, SENDER_SELF, SENDER_OTHER_PROCESS, SENDER_OUTSIDE };
enum handler_outcome { HANDLER_NONE, HANDLER_NESTED, HANDLER_DEFERRED, HANDLER_CRASHED, HANDLER_RETURNED };
/* Only the unwinder has ARRIVAL_UNKNOWN; a record says ARRIVAL_NONE instead. */
enum arrival_kind { ARRIVAL_NONE, ARRIVAL_RETURN, ARRIVAL_CALL, ARRIVAL_JUMP, ARRIVAL_UNKNOWN };
enum fault_access { FAULT_ACCESS_UNKNOWN, FAULT_READ, FAULT_WRITE, FAULT_EXECUTE, FAULT_MISALIGNED };
enum slip_evidence { SLIP_NONE, SLIP_RETURN_ADDRESS, SLIP_FRAME_SIZE, SLIP_ALIGNMENT };
enum chain_end {
    CHAIN_UNKNOWN,
    CHAIN_ROOT,
    CHAIN_BROKEN,      /* nothing on the stack says where it goes on */
    CHAIN_NOT_IN_CORE, /* the core does not hold the rest */
    CHAIN_TOO_DEEP,
};
enum libunwind_verdict {
    LIBUNWIND_UNAVAILABLE, /* libunwind unwinds only the architecture that epicore was built for */
    LIBUNWIND_AGREES,
    LIBUNWIND_EXTENDS, /* it went on where our chain ended, and the walk now has its frames too */
    LIBUNWIND_STOPS,   /* it agrees as far as it gets */
    LIBUNWIND_DIFFERS,
};

/* Each table is indexed by its enum, and begins and ends with NULL. */
extern const char *const ORIGIN_NAMES[],
    *const TRUST_NAMES[], *const MODULE_SYMBOLS_NAMES[],
                              *const WORD_KIND_NAMES[], *const SENDER_NAMES[],
                                                            *const HANDLER_NAMES[],
                                                                *const ARRIVAL_NAMES[],
                                                                    *const ACCESS_NAMES[],
                                                                        *const SLIP_EVIDENCE_NAMES[],
                                                                            *const CHAIN_END_NAMES[],
                                                                                *const CROSS_CHECK_NAMES[];
extern const char *const FRAME_KIND_NAMES[];

/* The value that a word has in a table of names, or zero. */
unsigned choice_named(const char *const *names, const char *word);
