/* The readers of variables, types and locations, and the tracer of pointers, over a binary with debug info.
 * Its own bytes serve as the process's stack. */
#include "fuzz.h"

#include "analyzer/variables/frame.h"
#include "analyzer/variables/trace.h"

enum { MOST_PROBES = 24, STACK = 1 << 24, PLACES = 4 };

/* The frame is its own caller, so that entry values and arguments have somewhere to lead. */
static void probe(struct process *process, uint64_t pc)
{
    GUARD(walk_release) struct walk walk = {0};
    struct registers *registers = vector_add(&walk.registers);
    for (int number = 0; number < process->arch->register_count; number++)
        register_set(registers, number, STACK + 64 * (uint64_t)number);
    for (int i = 0; i < 2; i++)
        *vector_add(&walk.frames) =
            (struct walked_frame){pc, .trust = TRUST_CFI, .registers = 1, .interrupted = !i};

    GUARD(record_free) struct record *record = record_new();
    struct frame places[PLACES] = {0};
    size_t budget = MOST_SCOPE_VARIABLES;
    frame_describe_variables(&(struct stack_frame){process, &walk}, record, places, PLACES, &budget);
    GUARD(tracer_free) struct tracer *tracer = tracer_new(process, &walk);
    trace_register(tracer, 0, process->arch->results[0]);
    trace_library_object(tracer, 0, process->arch->arguments[0]);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct instruction_decoder *decoder;
    if (!decoder)
        decoder = decoder_new();
    struct elf_file *file = size ? elf_file_adopt(memcpy(must_allocate(size, 1), data, size), size) : NULL;
    GUARD(build_free) struct build *build = file ? build_new((struct found_files){file}) : NULL;
    GElf_Shdr text;
    if (!build || !build->arch || !elf_file_section(file, ".text", &text))
        return 0;
    GUARD(image_free) struct image *image = image_from_memory(data, size);
    GUARD(process_release) struct process process = {{image, build->arch}, build->arch, .decoder = decoder};
    *vector_add(&process.core.segments) = (struct segment){STACK, STACK + size, 0, size, PF_R | PF_W};
    *vector_add(&process.modules) =
        (struct module){.end = STACK, .name = "fuzzed", .build = build, .looked_up = true};
    for (uint64_t i = 0; i < MOST_PROBES; i++)
        probe(&process, text.sh_addr + text.sh_size / MOST_PROBES * i);
    return 0;
}
