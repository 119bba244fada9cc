#include "record/fields.h"

// clang-format off
#define FIELD(member, type) {#member, FIELD_##type, offsetof(OWNER, member)}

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
    FIELD(time_from, TEXT),
    FIELD(host_from, TEXT),
    FIELD(cpu_from, TEXT),
    FIELD(cpu_model_from, TEXT),
    FIELD(program, TEXT),
    FIELD(build_id, TEXT),
    FIELD(arch, TEXT),
    FIELD(pid, INTEGER),
    FIELD(tid, INTEGER),
    FIELD(thread_count, INTEGER),
    FIELD(signal, TEXT),
    FIELD(si_code, TEXT),
    FIELD(fault_address, ADDRESS),
    FIELD(instruction, TEXT),
    FIELD(returned_from, TEXT),
    FIELD(exception, TEXT),
    FIELD(message, TEXT),
    FIELD(traceparent, TEXT),
    {0},
};
#undef OWNER

#define OWNER struct features
const struct field FEATURE_FIELDS[] = {
    FIELD(sender, TEXT),
    FIELD(handler, TEXT),
    FIELD(handler_on_stack, FLAG),
    FIELD(aborted, FLAG),
    FIELD(arrival, TEXT),
    FIELD(target, ADDRESS),
    FIELD(access, TEXT),
    FIELD(fault_mapped, FLAG),
    FIELD(near_null, FLAG),
    FIELD(stack_slip, INTEGER),
    FIELD(slip_function, TEXT),
    FIELD(slip_evidence, TEXT),
    FIELD(return_slot_damaged, FLAG),
    FIELD(stack_exhausted, FLAG),
    FIELD(stack_depth, INTEGER),
    FIELD(chain_end, TEXT),
    FIELD(cross_check, TEXT),
    FIELD(flipped_register, TEXT),
    FIELD(flipped_bit, INTEGER),
    FIELD(impossible, TEXT),
    FIELD(unwinding, FLAG),
    FIELD(race_proof, FLAG),
    FIELD(race_replay, FLAG),
    FIELD(truncated, FLAG),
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
    {"inline", FIELD_FLAG, offsetof(OWNER, inlined)},
    FIELD(trust, TEXT),
    FIELD(omitted, INTEGER),
    {0},
};
#undef OWNER

#define OWNER struct record_module
const struct field MODULE_FIELDS[] = {
    FIELD(name, TEXT),
    FIELD(build_id, TEXT),
    FIELD(version, TEXT),
    FIELD(symbols, TEXT),
    {0},
};
#undef OWNER

#define OWNER struct red_zone_word
const struct field RED_ZONE_FIELDS[] = {
    FIELD(offset, INTEGER),
    FIELD(value, ADDRESS),
    FIELD(kind, TEXT),
    FIELD(points_at, TEXT),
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
