#include "analyzer/runtimes/go/goroutine.h"

#include <inttypes.h>

/* m.curg moves from release to release, and has always been among these. */
enum { MACHINE_WORDS = 48 };
enum { TYPE_KIND_AT = 23, KIND_MASK = 31, KIND_INT = 2, KIND_UINT = 7, KIND_UINTPTR = 12, KIND_STRING = 24 };

uint64_t go_machine_of(struct runtime_reader reader, const struct registers *registers)
{
    struct process *process = reader.process;
    struct goroutine running;
    uint64_t address;
    if (!register_get(registers, process->arch->goroutine, &address) || !may_be_structure(process, address) ||
        !memory_read(process, address, &running, sizeof running) ||
        !region_has(running.stack, registers->value[process->arch->sp]) ||
        !may_be_structure(process, running.machine))
        return 0;
    /* The first member of an m is the g of its system stack. */
    reader_bytes(reader, address, &running, sizeof running);
    uint64_t system = reader_pointer(reader, running.machine);
    bool leads_back = reader_pointer(reader, system + offsetof(struct goroutine, machine)) == running.machine;
    return leads_back ? running.machine : 0;
}

bool go_current_goroutine(struct runtime_reader reader, uint64_t machine, struct goroutine *goroutine)
{
    uint64_t words[MACHINE_WORDS];
    if (!reader_bytes(reader, machine, words, sizeof words))
        return false;
    for (size_t i = 1; i < MACHINE_WORDS; i++) {
        /* The g of the signal stack never leaves it, and so has no `self`. */
        if (words[i] != words[0] && may_be_structure(reader.process, words[i]) &&
            memory_read(reader.process, words[i], goroutine, sizeof *goroutine) &&
            goroutine->machine == machine && goroutine->self == words[i] &&
            goroutine->stack.start < goroutine->stack.end)
            return reader_bytes(reader, words[i], goroutine, sizeof *goroutine);
    }
    return false;
}

static bool read_number(struct runtime_reader reader, uint64_t type, uint64_t kind, uint64_t value, char *out)
{
    uint64_t size = reader_pointer(reader, type), number = 0;
    if (!size || size > sizeof number || !reader_bytes(reader, value, &number, size))
        return false;
    unsigned spare_bits = 64 - 8 * (unsigned)size;
    if (kind < KIND_UINT)
        snprintf(out, RUNTIME_TEXT_SIZE, "%" PRId64, (int64_t)(number << spare_bits) >> spare_bits);
    else
        snprintf(out, RUNTIME_TEXT_SIZE, "%" PRIu64, number);
    return true;
}

/* Before it gives up, the runtime replaces an error or a Stringer by its text. */
bool go_panic_text(struct runtime_reader reader, const struct goroutine *goroutine,
                   char out[RUNTIME_TEXT_SIZE])
{
    /* In most releases, NULL or an address on the stack comes before the value's type and the value's
     * address. */
    uint64_t words[3], string[2];
    if (!reader_bytes(reader, goroutine->panic, words, sizeof words))
        return false;
    const uint64_t *argument = !words[0] || region_has(goroutine->stack, words[0]) ? words + 1 : words;
    uint64_t kind = reader_integer(reader, argument[0] + TYPE_KIND_AT, 1) & KIND_MASK;
    if (kind >= KIND_INT && kind <= KIND_UINTPTR)
        return read_number(reader, argument[0], kind, argument[1], out);
    /* The type is in the binary. A specimen is cut without one, and keeps whatever reads as text. */
    return (kind == KIND_STRING || (!kind && reader.noted)) &&
           reader_bytes(reader, argument[1], string, sizeof string) &&
           reader_text(reader, string[0], string[1], out);
}
