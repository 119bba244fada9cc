/* The logical CPU on which the thread last ran, and its model, from what glibc keeps. */
#include "analyzer/forensics/crash.h"

#include "analyzer/process/loader.h"

enum { MOST_CPUS = 1 << 16, FEATURES_REACH = 512, STATIC_CONSTANTS_REACH = 16384 };

static uint64_t libc_variable(struct process *process, const char *name)
{
    return module_variable(process, process->loader ? process->loader : process->program, name);
}

/* The offset of the rseq area differs between glibc versions, and a wrong one gives a believable CPU 0. */
static struct maybe find_cpu(struct process *process, range_list *read)
{
    uint64_t pointer = process->core.threads.items[0].thread_pointer, offset, self;
    uint64_t variable = pointer ? libc_variable(process, "__rseq_offset") : 0;
    uint64_t size_variable = variable ? libc_variable(process, "__rseq_size") : 0;
    uint32_t size;
    int32_t ids[2];
    if (!size_variable || !memory_word(process, variable, &offset) ||
        !memory_read(process, size_variable, &size, sizeof size))
        return (struct maybe){0};
    *vector_add(read) = (struct range){variable, sizeof offset};
    *vector_add(read) = (struct range){size_variable, sizeof size};
    *vector_add(read) = (struct range){pointer + offset, sizeof ids};
    /* Where the variables lie under the thread pointer, it points at a copy of itself. */
    bool is_thread = process->arch->tls_above || (memory_word(process, pointer, &self) && self == pointer);
    bool valid = size && is_thread && memory_read(process, pointer + offset, ids, sizeof ids) &&
                 ids[0] == ids[1] && ids[1] >= 0 && ids[1] < MOST_CPUS;
    return valid ? known(ids[1]) : (struct maybe){0};
}

struct cpu_features {
    uint32_t vendor, highest_leaf, family, model, stepping, signature;
};

/* The layout is private to glibc, so the numbers count only where CPUID's own word beside them agrees. */
static bool is_consistent(const struct cpu_features *cpu)
{
    uint32_t family = cpu->signature >> 8 & 15, model = cpu->signature >> 4 & 15;
    if (family >= 6)
        model |= (cpu->signature >> 16 & 15) << 4;
    if (family == 15)
        family += cpu->signature >> 20 & 255;
    return cpu->vendor >= 1 && cpu->vendor <= 5 && cpu->highest_leaf && family && cpu->family == family &&
           cpu->model == model && cpu->stepping == (cpu->signature & 15);
}

/* CPUID's words follow the numbers. Before glibc 2.32 they came first, for a few leaves of 16 bytes. */
static bool read_features(struct cursor bytes, size_t at, struct cpu_features *cpu)
{
    enum { LEAF_SIZE = 16, MOST_LEAVES = 12 };
    memcpy(cpu, bytes.at + at, sizeof *cpu);
    if (is_consistent(cpu))
        return true;
    /* There the flags of the usable features, of 8 bytes, lie between the leaves and the numbers. */
    for (size_t back = LEAF_SIZE + 8; back <= MIN(at, MOST_LEAVES * LEAF_SIZE); back += 4) {
        memcpy(&cpu->signature, bytes.at + at - back, sizeof cpu->signature);
        if (is_consistent(cpu))
            return true;
    }
    return false;
}

static bool find_model(struct process *process, struct cpu_features *cpu, range_list *read)
{
    uint8_t bytes[FEATURES_REACH];
    if (!process->arch->has_cpuid)
        return false;
    uint64_t block = libc_variable(process, "_rtld_global_ro");
    if (!block && !process->loader)
        block = libc_variable(process, "_dl_x86_cpu_features");
    size_t size = block ? memory_read_some(process, block, bytes, sizeof bytes) : 0;
    for (size_t at = 0; at + sizeof *cpu <= size; at += 4)
        if (read_features(cursor_over(bytes, size), at, cpu)) {
            *vector_add(read) = (struct range){block, at + sizeof *cpu};
            return true;
        }
    return false;
}

void crash_find_cpu(struct crash *crash)
{
    static const char *const VENDORS[] = {NULL, "Intel", "AMD", "Zhaoxin", "x86", "x86"};
    struct record *record = crash->record;
    GUARD(vector_release) range_list ignored = {0};
    struct cpu_features cpu;
    record->cpu = find_cpu(crash->process, &ignored);
    if (record->cpu.known)
        record->cpu_from = ORIGIN_CORE;
    if (find_model(crash->process, &cpu, &ignored)) {
        record->cpu_model = arena_format(&record->arena, "%s family %u model %u stepping %u",
                                         VENDORS[cpu.vendor], cpu.family, cpu.model, cpu.stepping);
        record->cpu_model_from = ORIGIN_CORE;
    }
}

void cpu_memory(struct process *process, range_list *memory)
{
    struct cpu_features cpu;
    find_cpu(process, memory);
    find_model(process, &cpu, memory);
    /* Only symbols tell where a static program has them: among the constants that it set up at its start. */
    const struct module *program = process->loader ? NULL : process->program;
    if (program && program->data_end && !memory_allows(process, program->data_start, PF_W)) {
        uint64_t end = MIN(memory_region(process, program->data_start).end, program->data_end);
        uint64_t size = MIN(end - program->data_start, STATIC_CONSTANTS_REACH);
        *vector_add(memory) = (struct range){end - size, size};
    }
}
