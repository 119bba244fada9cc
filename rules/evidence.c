#include "rules/evidence.h"

#include "analyzer/arch/arch.h"
#include "base/text.h"
#include "rules/engine/signature.h"
#include "rules/hangs/story.h"

#include <inttypes.h>

const char *evidence_place(struct arena *arena, const struct frame *frame)
{
    const char *name = frame_name(arena, frame);
    if (!frame->file || !frame->line.known)
        return name;
    return arena_format(arena, "%s (%s:%" PRId64 ")", name, path_base_name(frame->file), frame->line.value);
}

static const char *place_of(struct arena *arena, const struct record *record)
{
    const struct frame *found = NULL;
    FOR_EACH (frame, &record->frames)
        if (!found &&
            (record->symbol ? text_equal(frame_name(arena, frame), record->symbol) : !!frame->module))
            found = frame;
    const char *name = record->symbol ? record->symbol : found ? found->function : NULL;
    if (name && found)
        return evidence_place(arena, found);
    return name ? name : found ? found->module : "unknown code";
}

static const char *address_of(struct arena *arena, struct maybe address)
{
    if (address.hidden)
        return address.hidden == HIDDEN_TEXT ? "an address that is text" : "a hidden address";
    return address.known ? arena_format(arena, "address 0x%" PRIx64, (uint64_t)address.value)
                         : "an unknown address";
}

static const char *bad_return(struct arena *arena, const struct record *record)
{
    const char *target = address_of(arena, record->features.target);
    if (record->features.race_proof.value || record->features.race_replay.value)
        return arena_format(
            arena, "A signal hit libunwind as it resumed an exception, and it returned to %s.", target);
    if (record->returned_from)
        return arena_format(arena, "%s returned to %s.", record->returned_from, target);
    if (record->instruction)
        return arena_format(arena, "%s was about to return to %s.", place_of(arena, record), target);
    return arena_format(arena, "A function under %s returned to %s.", place_of(arena, record), target);
}

static const char *bad_access(struct arena *arena, const struct record *record)
{
    enum fault_access access = record->features.access;
    struct maybe mapped = record->features.fault_mapped;
    const char *verb = "touched", *why = "";
    if (access == FAULT_READ || access == FAULT_WRITE)
        verb = access == FAULT_READ ? "read" : "wrote to";
    if (text_equal(record->label, "null-deref"))
        why = ", through a NULL pointer";
    else if (text_equal(record->label, "bus-error"))
        why = ", which had nothing behind it";
    else if (access == FAULT_MISALIGNED)
        why = ", which is not aligned for that instruction";
    else if (mapped.known)
        why = mapped.value ? ", which does not allow that" : ", where nothing is mapped";
    return arena_format(arena, "%s %s %s%s.", place_of(arena, record), verb,
                        address_of(arena, record->fault_address), why);
}

static const char *mechanism_of(struct arena *arena, const struct record *record)
{
    /* Each goes before the place. */
    static const char *const OPENINGS[][2] = {
        {"machine-check", "The hardware reported a memory error during"},
        {"external-signal", "Another process killed the program while it was in"},
        {"snapshot", "The program was running, and had not crashed, in"},
        {"deadlock", "Threads waited for each other, and the program was ended in"},
        {"stack-overflow", "The stack overflowed in"},
        {"sanitizer", "A sanitizer stopped the program in"},
        {"stack-protector", "A buffer overflow was caught in"},
        {"heap-corruption", "The allocator found the heap damaged when called from"},
        {"assertion", "An assertion failed in"},
        {"panic", "The program panicked in"},
        {"abort", "The program aborted in"},
        {"divide-error", "A division faulted in"},
        {"illegal-instruction", "The CPU refused an instruction in"},
    };
    const char *label = record->label, *place = place_of(arena, record);
    const struct features *features = &record->features;
    if (features->allocation_stack.value)
        return arena_format(arena, "Memory that was allocated in %s leaked.", place);
    for (size_t i = 0; i < COUNT_OF(OPENINGS); i++)
        if (text_equal(label, OPENINGS[i][0]))
            return arena_format(arena, "%s %s.", OPENINGS[i][1], place);
    if (text_equal(label, "misaligned-stack"))
        return arena_format(arena, "The stack pointer slipped by 8 bytes %s %s.",
                            features->slip_function ? "in" : "near",
                            features->slip_function ? features->slip_function : place);
    if (text_equal(label, "uncaught-exception") && record->exception)
        return arena_format(arena, "Nothing caught a %s, at %s.", record->exception, place);
    if (text_equal(label, "uncaught-exception"))
        return arena_format(arena, "Nothing caught an exception, at %s.", place);
    if (features->system_call)
        return arena_format(arena, "seccomp refused the system call %s, in %s.", features->system_call,
                            place);
    bool is_unloaded = text_equal(label, "unloaded-code");
    if (text_starts_with(label, "return-to-") || (is_unloaded && features->arrival == ARRIVAL_RETURN))
        return bad_return(arena, record);
    if (text_starts_with(label, "call-to-") || is_unloaded)
        return arena_format(arena, "%s %s %s.", place,
                            features->arrival == ARRIVAL_JUMP ? "jumped to" : "called",
                            address_of(arena, features->target));
    if (text_among(label, (const char *const[]){"null-deref", "bad-access", "bus-error", NULL}))
        return bad_access(arena, record);
    return arena_format(arena, "The program died of %s in %s.", record->signal ? record->signal : "no signal",
                        place);
}

static const char *culprit_sentence(struct arena *arena, const struct record *record)
{
    const struct features *features = &record->features;
    bool is_placed =
        features->culprit_frame.known && (uint64_t)features->culprit_frame.value < record->frames.count;
    return arena_format(
        arena, "`%s` was %s in %s.", record->culprit, features->culprit_null.value ? "NULL" : "a bad pointer",
        is_placed ? evidence_place(arena, &record->frames.items[features->culprit_frame.value])
                  : place_of(arena, record));
}

const char *evidence_verdict(struct arena *arena, const struct record *record)
{
    const char *story = hang_story(arena, record);
    if (story)
        return story;
    return record->culprit ? culprit_sentence(arena, record) : mechanism_of(arena, record);
}

struct sentences {
    struct arena *arena;
    text_list *list;
};

PRINTF_LIKE(2, 3) static void say(struct sentences *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    *vector_add(out->list) = arena_vformat(out->arena, format, arguments);
    va_end(arguments);
}

static void say_signal(struct sentences *out, const struct record *record)
{
    static const char *const SENDERS[] = {[SENDER_SELF] = ", raised by the program itself",
                                          [SENDER_OTHER_PROCESS] = ", sent by another process",
                                          [SENDER_OUTSIDE] = ", sent from outside the thread"};
    enum handler_outcome handler = record->features.handler;
    const char *from = SENDERS[record->features.sender] ?: "";
    if (record->signal)
        say(out, "The signal was %s%s%s%s%s%s%s.", record->signal, record->si_code ? " (" : "",
            record->si_code ? record->si_code : "", record->si_code ? ")" : "",
            record->fault_address.known ? " at " : "",
            record->fault_address.known ? address_of(out->arena, record->fault_address) : "", from);
    if (record->sender_pid.known)
        say(out, "The sender was process %" PRId64 ".", record->sender_pid.value);
    if (handler == HANDLER_NESTED || handler == HANDLER_CRASHED)
        say(out,
            "A signal handler then %s. The registers and the stack are those of the original signal, from "
            "the handler's frame.",
            handler == HANDLER_NESTED ? "ended the process" : "crashed too");
    else if (handler)
        say(out, "A signal handler ran and returned before the process died.");
    if (record->features.aborted.value && text_equal(record->signal, "SIGSEGV"))
        say(out, "abort() ended in a fault because its SIGABRT was ignored, as it is in process 1 of a "
                 "container.");
}

static void say_arrival(struct sentences *out, const struct record *record)
{
    const struct features *features = &record->features;
    const struct arch *arch = arch_named(record->arch);
    bool on_stack = arch && call_pushes(arch);
    if (features->arrival && record->instruction)
        say(out, "The CPU refused '%s' because its target is not a canonical address.", record->instruction);
    else if (features->arrival == ARRIVAL_RETURN)
        say(out, on_stack ? "The word just under the stack pointer equals the program counter: a ret has "
                            "just popped it."
                          : "The link register equals the program counter: a ret has just used it.");
    else if (features->arrival == ARRIVAL_CALL)
        say(out, "The return address of the call that went there is still in place.");
    else if (features->arrival)
        say(out, "Neither a return nor the last call accounts for the address, so a jump went there.");
    if (features->return_slot_damaged.value)
        say(out, "A return address on the stack is overwritten.");
}

static void say_slip(struct sentences *out, const struct features *features)
{
    const char *function = features->slip_function ? features->slip_function : "the slipped frame";
    bool low = features->stack_slip.value < 0;
    if (features->slip_evidence == SLIP_RETURN_ADDRESS)
        say(out, "The return address of %s lies one slot %s where its code expects it.", function,
            low ? "above" : "below");
    else if (features->slip_evidence == SLIP_FRAME_SIZE)
        say(out, "The frame of %s is 8 bytes %s than its code makes it.", function,
            low ? "larger" : "smaller");
    else if (features->slip_evidence)
        say(out, "From %s inwards the stack is 8 bytes off the 16-byte alignment that the code relies on.",
            function);
}

void evidence_list(struct arena *arena, const struct record *record, text_list *sentences)
{
    struct sentences out = {arena, sentences};
    const struct features *features = &record->features;
    if (record->culprit)
        say(&out, "%s", mechanism_of(arena, record));
    if (record->exception)
        say(&out, "An exception of type %s was in flight.", record->exception);
    if (record->message)
        say(&out, "The message was: %s", record->message);
    say_signal(&out, record);
    say_arrival(&out, record);
    say_slip(&out, features);
    if (features->race_proof.value)
        say(&out, "A stale signal frame under the stack pointer was pushed just after libunwind loaded "
                  "%%rsp, and it covers the saved %%rip, which holds the bad address.");
    if (features->race_replay.value)
        say(&out, "libunwind's cursor survives with a valid landing pad, while its context holds the bad "
                  "address and the values now in %%rcx and %%rdi.");
    if (features->flipped_bit.known)
        say(&out, "With bit %" PRId64 " of %s flipped, the address is valid.", features->flipped_bit.value,
            features->flipped_register ? features->flipped_register : "the target");
    if (features->poison)
        say(&out, "The pointer looks freed: %s.", features->poison);
    if (features->impossible)
        say(&out, "The instruction cannot have caused this fault: %s.", features->impossible);
    if (features->gil_holder.known)
        say(&out, "Thread %" PRId64 " holds the GIL.", features->gil_holder.value);
    if (features->stack_exhausted.value && !features->stack_depth.known)
        say(&out, "The fault lies just under the end of the stack.");
    else if (features->stack_exhausted.value)
        say(&out, "The fault lies just under the end of the stack, which holds %" PRId64 " frame%s.",
            features->stack_depth.value, plural((uint64_t)features->stack_depth.value));
}
