#include "record/choices.h"

#include "base/text.h"

const char *const ORIGIN_NAMES[] = {NULL,       "file-time",    "core",    "file-name", "xattr",
                                    "metadata", "path-pattern", "sidecar", "flag",      NULL};
const char *const TRUST_NAMES[] = {NULL,   "context", "cfi", "frame-pointer", "reconstructed",
                                   "scan", "runtime", NULL};
const char *const FRAME_KIND_NAMES[] = {NULL, "python", "generated", NULL};
const char *const MODULE_SYMBOLS_NAMES[] = {NULL, "missing", "names", "dwarf", NULL};
const char *const WORD_KIND_NAMES[] = {NULL,   "return-address", "code", "stack", "data",
                                       "heap", "text",           "zero", "other", NULL};
const char *const SENDER_NAMES[] = {NULL, "kernel", "self", "other-process", "outside", NULL};
const char *const HANDLER_NAMES[] = {NULL, "nested", "deferred", "crashed", "returned", NULL};
const char *const ARRIVAL_NAMES[] = {NULL, "return", "call", "jump", NULL};
const char *const ACCESS_NAMES[] = {NULL, "read", "write", "execute", "misaligned", NULL};
const char *const SLIP_EVIDENCE_NAMES[] = {NULL, "return-address", "frame-size", "alignment", NULL};
const char *const CHAIN_END_NAMES[] = {NULL, "root", "broken", "not-in-core", "too-deep", NULL};
const char *const CROSS_CHECK_NAMES[] = {NULL, "agrees", "extends", "stops", "differs", NULL};
const char *const THREAD_STATE_NAMES[] = {NULL, "deadlocked", "blocking", "blocked", "busy", "idle", NULL};
const char *const WAIT_NAMES[] = {NULL,        "mutex", "rwlock", "lock",        "join",
                                  "condition", "event", "sleep",  "system-call", NULL};
const char *const FRAME_ROLE_NAMES[] = {NULL,      "own",           "library",   "runtime",  "allocator",
                                        "skipped", "never-returns", "uncertain", "nameless", NULL};

unsigned choice_named(const char *const *names, const char *word)
{
    for (unsigned value = 1; word && names[value]; value++)
        if (*names[value] == *word && text_equal(names[value], word))
            return value;
    return 0;
}
