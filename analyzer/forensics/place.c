/* Where the crash happened, as far as the core itself tells: the CPU, its model, and the pod. */
#include "analyzer/forensics/crash.h"

#include "analyzer/arch/x86_64.h"
#include "base/text.h"

enum {
    MOST_CPUS = 1 << 16,
    FEATURES_REACH = 512,
    STATIC_CONSTANTS_REACH = 16384,
    ENVIRONMENT_REACH = 128 * 1024
};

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
    bool is_thread =
        process->arch != &ARCH_X86_64 || (memory_word(process, pointer, &self) && self == pointer);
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

static bool find_model(struct process *process, struct cpu_features *cpu, range_list *read)
{
    uint8_t bytes[FEATURES_REACH];
    uint64_t block = process->arch == &ARCH_X86_64 ? libc_variable(process, "_rtld_global_ro") : 0;
    if (!block && process->arch == &ARCH_X86_64 && !process->loader)
        block = libc_variable(process, "_dl_x86_cpu_features");
    size_t size = block ? memory_read_some(process, block, bytes, sizeof bytes) : 0;
    for (size_t at = 0; at + sizeof *cpu <= size; at += 4)
        if (is_consistent(memcpy(cpu, bytes + at, sizeof *cpu))) {
            *vector_add(read) = (struct range){block, at + sizeof *cpu};
            return true;
        }
    return false;
}

enum variable { TRACEPARENT, HOSTNAME, KUBERNETES, NODE_NAME, VARIABLE_COUNT };
static const char *const VARIABLES[VARIABLE_COUNT] = {
    "TRACEPARENT=", "HOSTNAME=", "KUBERNETES_SERVICE_HOST=", "NODE_NAME="};

static enum variable variable_of(const char *entry)
{
    enum variable variable = 0;
    while (variable < VARIABLE_COUNT &&
           (*entry != *VARIABLES[variable] || !text_starts_with(entry, VARIABLES[variable])))
        variable++;
    return variable;
}

bool place_uses_variable(const char *entry)
{
    return variable_of(entry) != VARIABLE_COUNT;
}

static struct region environment_end(const struct process *process)
{
    struct region strings = memory_environment(process);
    strings.start = strings.end - MIN(strings.end - strings.start, ENVIRONMENT_REACH);
    return strings;
}

/* The kernel leaves a gap of up to two pages under the strings, and a specimen has blanks among them. */
static char *skip_zeros_before(const char *start, char *end)
{
    static const char ZEROS[32];
    while (end - start >= (ptrdiff_t)sizeof ZEROS && !memcmp(end - sizeof ZEROS, ZEROS, sizeof ZEROS))
        end -= sizeof ZEROS;
    while (end > start && !end[-1])
        end--;
    return end;
}

/* HOSTNAME may be a container's, so it never names the host. */
static void read_environment(struct crash *crash)
{
    struct record *record = crash->record;
    struct region strings = environment_end(crash->process);
    size_t size = strings.end - strings.start;
    GUARD(free) char *bytes = must_resize(NULL, size + 1, 1);
    if (core_read(&crash->process->core, strings.start, bytes, size) != PRESENT)
        return;
    bytes[size] = '\0';
    const char *values[VARIABLE_COUNT + 1] = {0};
    for (char *end = bytes + size; (end = skip_zeros_before(bytes, end)) > bytes;) {
        char *before = memrchr(bytes, 0, (size_t)(end - bytes)), *entry = before ? before + 1 : bytes;
        enum variable variable = variable_of(entry);
        if (before && variable != VARIABLE_COUNT && entry[strlen(VARIABLES[variable])])
            values[variable] = entry + strlen(VARIABLES[variable]);
        end = entry;
    }
    record->traceparent = record_text(record, values[TRACEPARENT]);
    if (values[KUBERNETES] && values[HOSTNAME])
        record_set_label(record, "pod", values[HOSTNAME]);
    if (values[KUBERNETES] && values[NODE_NAME]) {
        record->host = record_text(record, values[NODE_NAME]);
        record->host_from = origin_name(ORIGIN_CORE);
    }
}

void crash_find_place(struct crash *crash)
{
    static const char *const VENDORS[] = {NULL, "Intel", "AMD", "Zhaoxin", "x86", "x86"};
    struct record *record = crash->record;
    GUARD(vector_release) range_list ignored = {0};
    struct cpu_features cpu;
    record->cpu = find_cpu(crash->process, &ignored);
    if (record->cpu.known)
        record->cpu_from = origin_name(ORIGIN_CORE);
    if (find_model(crash->process, &cpu, &ignored)) {
        record->cpu_model = arena_format(&record->arena, "%s family %u model %u stepping %u",
                                         VENDORS[cpu.vendor], cpu.family, cpu.model, cpu.stepping);
        record->cpu_model_from = origin_name(ORIGIN_CORE);
    }
    read_environment(crash);
}

void place_memory(struct process *process, range_list *memory)
{
    struct cpu_features cpu;
    struct region strings = environment_end(process);
    find_cpu(process, memory);
    find_model(process, &cpu, memory);
    /* Only symbols tell where a static program has them: among the constants that it set up at its start. */
    const struct module *program = process->loader ? NULL : process->program;
    if (program && program->data_end && !memory_allows(process, program->data_start, PF_W)) {
        uint64_t end = MIN(memory_region(process, program->data_start).end, program->data_end);
        uint64_t size = MIN(end - program->data_start, STATIC_CONSTANTS_REACH);
        *vector_add(memory) = (struct range){end - size, size};
    }
    *vector_add(memory) = (struct range){strings.start, strings.end - strings.start};
}
