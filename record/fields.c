#include "record/fields.h"

// clang-format off
#define NAMED_FIELD(name, member, type, names) \
    {name, FIELD_##type, offsetof(OWNER, member), names, "\"" name "\":", sizeof(name) + 2}
#define FIELD(member, type) NAMED_FIELD(#member, member, type, NULL)
#define CHOICE_FIELD(member, names) NAMED_FIELD(#member, member, TEXT, names)

#define OWNER struct record
const struct field RECORD_FIELDS[] = {
    FIELD(id, TEXT),
    FIELD(label, TEXT),
    FIELD(signature, TEXT),
    FIELD(symbol, TEXT),
    FIELD(source, TEXT),
    FIELD(core_size, INTEGER),
    FIELD(analyzer, INTEGER),
    FIELD(time, TIME),
    FIELD(host, TEXT),
    FIELD(cpu, INTEGER),
    FIELD(cpu_model, TEXT),
    CHOICE_FIELD(time_from, ORIGIN_NAMES),
    CHOICE_FIELD(host_from, ORIGIN_NAMES),
    CHOICE_FIELD(cpu_from, ORIGIN_NAMES),
    CHOICE_FIELD(cpu_model_from, ORIGIN_NAMES),
    FIELD(program, TEXT),
    FIELD(build_id, TEXT),
    FIELD(arch, TEXT),
    FIELD(pid, INTEGER),
    FIELD(tid, INTEGER),
    FIELD(thread_count, INTEGER),
    FIELD(signal, TEXT),
    FIELD(si_code, TEXT),
    FIELD(sender_pid, INTEGER),
    FIELD(fault_address, ADDRESS),
    FIELD(instruction, TEXT),
    FIELD(culprit, TEXT),
    FIELD(returned_from, TEXT),
    FIELD(exception, TEXT),
    FIELD(message, TEXT),
    FIELD(traceparent, TEXT),
    {0},
};
#undef OWNER

#define OWNER struct features
const struct field FEATURE_FIELDS[] = {
    CHOICE_FIELD(sender, SENDER_NAMES),
    CHOICE_FIELD(handler, HANDLER_NAMES),
    FIELD(handler_on_stack, FLAG),
    FIELD(aborted, FLAG),
    FIELD(panicked, FLAG),
    CHOICE_FIELD(arrival, ARRIVAL_NAMES),
    FIELD(target, ADDRESS),
    CHOICE_FIELD(access, ACCESS_NAMES),
    FIELD(fault_mapped, FLAG),
    FIELD(near_null, FLAG),
    FIELD(among_libraries, FLAG),
    FIELD(poison, TEXT),
    FIELD(stack_slip, INTEGER),
    FIELD(slip_function, TEXT),
    CHOICE_FIELD(slip_evidence, SLIP_EVIDENCE_NAMES),
    FIELD(return_slot_damaged, FLAG),
    FIELD(stack_exhausted, FLAG),
    FIELD(stack_depth, INTEGER),
    CHOICE_FIELD(chain_end, CHAIN_END_NAMES),
    CHOICE_FIELD(cross_check, CROSS_CHECK_NAMES),
    FIELD(flipped_register, TEXT),
    FIELD(flipped_bit, INTEGER),
    FIELD(impossible, TEXT),
    FIELD(system_call, TEXT),
    FIELD(has_exception, FLAG),
    FIELD(allocation_stack, FLAG),
    FIELD(unwinding, FLAG),
    FIELD(race_proof, FLAG),
    FIELD(race_replay, FLAG),
    FIELD(truncated, FLAG),
    FIELD(culprit_frame, INTEGER),
    FIELD(culprit_null, FLAG),
    FIELD(wait_cycle, INTEGER),
    FIELD(blocked_threads, INTEGER),
    FIELD(gil_holder, INTEGER),
    {0},
};
#undef OWNER

#define OWNER struct frame
const struct field FRAME_FIELDS[] = {
    FIELD(module, TEXT),
    FIELD(offset, ADDRESS),
    FIELD(function, TEXT),
    FIELD(file, TEXT),
    FIELD(line, INTEGER),
    NAMED_FIELD("inline", inlined, FLAG, NULL),
    CHOICE_FIELD(trust, TRUST_NAMES),
    FIELD(omitted, INTEGER),
    CHOICE_FIELD(kind, FRAME_KIND_NAMES),
    FIELD(noreturn, FLAG),
    {0},
};
#undef OWNER

#define OWNER struct record_module
const struct field MODULE_FIELDS[] = {
    FIELD(name, TEXT),
    FIELD(build_id, TEXT),
    FIELD(version, TEXT),
    CHOICE_FIELD(symbols, MODULE_SYMBOLS_NAMES),
    {0},
};
#undef OWNER

#define OWNER struct red_zone_word
const struct field RED_ZONE_FIELDS[] = {
    FIELD(offset, INTEGER),
    FIELD(value, ADDRESS),
    CHOICE_FIELD(kind, WORD_KIND_NAMES),
    FIELD(points_at, TEXT),
    {0},
};
#undef OWNER

#define OWNER struct thread_group
const struct field THREAD_FIELDS[] = {
    FIELD(count, INTEGER),
    FIELD(name, TEXT),
    CHOICE_FIELD(state, THREAD_STATE_NAMES),
    CHOICE_FIELD(waits_for, WAIT_NAMES),
    FIELD(lock, ADDRESS),
    FIELD(lock_name, TEXT),
    FIELD(holder, INTEGER),
    FIELD(waiters, INTEGER),
    {0},
};
#undef OWNER

#define OWNER struct frame_variable
const struct field VARIABLE_FIELDS[] = {
    FIELD(name, TEXT),
    FIELD(type, TEXT),
    FIELD(value, TEXT),
    {0},
};
#undef OWNER
// clang-format on

const struct field *field_named(const struct field *table, const char *name)
{
    for (; table->name; table++)
        if (!strcmp(table->name, name))
            return table;
    return NULL;
}

void field_set_text(const struct field *field, void *owner, const char *text)
{
    unsigned value = field->names ? choice_named(field->names, text) : 0;
    if (field->names)
        *field_choice(field, owner) = value;
    *field_text_member(field, owner) = value ? NULL : text;
}
