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

/* What a thread has to do with a hang, from the most telling to the least. */
enum thread_role {
    THREAD_UNKNOWN,
    THREAD_DEADLOCKED, /* it is on a cycle of threads that wait for each other */
    THREAD_BLOCKING,   /* others wait for it, and it waits for no thread */
    THREAD_BLOCKED,    /* it waits for a lock or a thread */
    THREAD_BUSY,
    THREAD_IDLE,
};
/* WAIT_NONE is a thread that was running. */
enum wait_kind {
    WAIT_NONE,
    WAIT_MUTEX,
    WAIT_RWLOCK,
    WAIT_LOCK, /* of a kind that is not known */
    WAIT_JOIN,
    WAIT_CONDITION, /* or any other futex that is no lock */
    WAIT_EVENT,
    WAIT_SLEEP,
    WAIT_SYSTEM_CALL,
};

/* What the rules make of a frame. Signatures are built from CODE_OWN; docs/rules.md explains the others. */
enum frame_role {
    CODE_UNJUDGED,
    CODE_OWN,
    CODE_LIBRARY,
    CODE_RUNTIME,
    CODE_ALLOCATOR,
    CODE_SKIPPED,
    CODE_NEVER_RETURNS,
    CODE_UNCERTAIN, /* found by a scan, or only known to have existed */
    CODE_NAMELESS,  /* nameless, and outside any module */
};

/* Each table is indexed by its enum, and begins and ends with NULL. */
extern const char *const ORIGIN_NAMES[];
extern const char *const FRAME_ROLE_NAMES[];
extern const char *const TRUST_NAMES[];
extern const char *const MODULE_SYMBOLS_NAMES[];
extern const char *const WORD_KIND_NAMES[];
extern const char *const SENDER_NAMES[];
extern const char *const HANDLER_NAMES[];
extern const char *const ARRIVAL_NAMES[];
extern const char *const ACCESS_NAMES[];
extern const char *const SLIP_EVIDENCE_NAMES[];
extern const char *const CHAIN_END_NAMES[];
extern const char *const CROSS_CHECK_NAMES[];
extern const char *const THREAD_STATE_NAMES[];
extern const char *const WAIT_NAMES[];
extern const char *const FRAME_KIND_NAMES[];

/* The value that a word has in a table of names, or zero. */
unsigned choice_named(const char *const *names, const char *word);
