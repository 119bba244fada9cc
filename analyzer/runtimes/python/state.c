#include "analyzer/runtimes/python/state.h"

#include "analyzer/process/loader.h"
#include "analyzer/runtimes/python/strings.h"
#include "base/text.h"

#include <ctype.h>

enum { DESCRIPTOR_SIZE = 2304, STATE_WORDS = 32, INTERPRETER_WORDS = 1280 };
enum { MOST_INTERPRETERS = 64, MOST_LISTED_THREADS = 4096 };

/* "3.11" of "python3.11d", or "311" of "_ssl.cpython-311-x86_64-linux-gnu.so". */
static void read_release(const char *text, struct python_release *release)
{
    if (release->major || !isdigit((unsigned char)text[0]))
        return;
    const char *minor = text + 1 + (text[1] == '.');
    if (!isdigit((unsigned char)*minor))
        return;
    release->major = text[0] - '0';
    release->minor = (int)MIN(strtoul(minor, NULL, 10), 99);
}

bool python_release_by_names(struct process *process, struct python_release *release)
{
    struct module *program = process->program;
    *release = (struct python_release){0};
    const char *extension = NULL;
    FOR_EACH (module, &process->modules) {
        const char *word = module->name ? strstr(module->name, "python") : NULL;
        if (word && text_starts_with(module->name, "libpython") && !release->major) {
            read_release(word + strlen("python"), release);
            release->module = release->major ? module : NULL;
        } else if (word && !extension) {
            extension = strstr(module->name, ".cpython-");
        }
    }
    bool is_interpreter = program && text_starts_with(program->name, "python");
    if (release->module || !program || !(is_interpreter || extension))
        return release->module != NULL;
    release->module = program;
    release->is_embedded = !is_interpreter;
    if (is_interpreter)
        read_release(program->name + strlen("python"), release);
    if (extension)
        read_release(extension + strlen(".cpython-"), release);
    return true;
}

void python_release_by_symbols(struct process *process, struct module *module, struct python_release *release)
{
    *release = (struct python_release){module, .is_embedded = !strstr(module->name ?: "", "python")};
    uint64_t version =
        reader_pointer((struct runtime_reader){process}, module_variable(process, module, "Py_Version"));
    /* That variable came with 3.11. Each of the two releases before it added a function of its own. */
    if (!version && module_variable(process, module, "PyIter_Send"))
        version = 0x030a0000;
    if (!version && module_variable(process, module, "PyFrame_GetCode"))
        version = 0x03090000;
    release->major = (int)(version >> 24 & 0xff);
    release->minor = (int)(version >> 16 & 0xff);
}

/* The C library's record of a thread, whose address is its pthread_t. It is at the thread pointer where
 * thread-local variables lie under that, and otherwise ends there. */
static struct region descriptor_of(const struct process *process, const struct thread *thread)
{
    uint64_t start = thread->thread_pointer - (process->arch->tls_above ? DESCRIPTOR_SIZE : 0);
    return (struct region){start, start + DESCRIPTOR_SIZE};
}

static bool is_pthread_of(const struct process *process, const struct thread *thread, uint64_t word)
{
    if (!thread->thread_pointer)
        return false;
    return process->arch->tls_above ? region_has(descriptor_of(process, thread), word)
                                    : word == thread->thread_pointer;
}

static bool adopt_state(struct python_thread *found, const struct thread *thread, uint64_t state)
{
    struct process *process = found->reader.process;
    uint64_t pthread = reader_pointer(found->reader, state + found->layout.thread.pthread);
    found->state = state;
    found->interpreter = reader_pointer(found->reader, state + THREAD_INTERPRETER_AT);
    return is_pthread_of(process, thread, pthread) && may_be_structure(process, found->interpreter);
}

/* One of the interpreter's words points to _PyRuntime, but only _PyRuntime can say which. */
static bool find_own_layout(struct python_thread *found, const struct module *module, uint64_t state)
{
    struct process *process = found->reader.process;
    uint64_t interpreter = reader_pointer(reader_without_notes(found->reader), state + THREAD_INTERPRETER_AT);
    uint64_t size = INTERPRETER_WORDS * sizeof(uint64_t);
    core_expect(&process->core, interpreter, size);
    for (uint64_t slot = interpreter, word; slot - interpreter < size; slot += sizeof word) {
        bool may_be_runtime = memory_word(process, slot, &word) && word % 8 == 0 &&
                              word >= module->data_start && word < module->data_end &&
                              word - interpreter >= size;
        if (may_be_runtime && python_layout_from_runtime(found->reader, word, &found->layout))
            return reader_pointer(found->reader, slot);
    }
    return false;
}

static bool names_thread(struct process *process, uint64_t state, const struct thread *thread)
{
    for (uint64_t i = 0, word; i < STATE_WORDS; i++)
        if (memory_word(process, state + 8 * i, &word) && is_pthread_of(process, thread, word))
            return true;
    return false;
}

/* CPython stores each thread's state with pthread_setspecific, and glibc keeps the first such values in the
 * descriptor. That is a few pages to try at once, where the list of threads takes a round trip for each. */
static bool find_by_descriptor(struct python_thread *found, const struct python_release *release,
                               const struct thread *thread)
{
    struct process *process = found->reader.process;
    struct region descriptor = descriptor_of(process, thread);
    for (uint64_t slot = descriptor.start, state; slot < descriptor.end; slot += sizeof state) {
        if (!memory_word(process, slot, &state) || !may_be_structure(process, state) ||
            region_has(descriptor, state) || !names_thread(process, state, thread))
            continue;
        if (release->minor >= FIRST_SELF_DESCRIBING_PYTHON && !find_own_layout(found, release->module, state))
            continue;
        struct python_thread tried = {reader_without_notes(found->reader), found->layout};
        if (adopt_state(&tried, thread, state))
            return reader_pointer(found->reader, slot) && adopt_state(found, thread, state);
    }
    return false;
}

static bool find_in_list(struct python_thread *found, const struct python_release *release,
                         const struct thread *thread)
{
    struct runtime_reader reader = found->reader;
    const struct python_layout *layout = &found->layout;
    uint64_t runtime = module_variable(reader.process, release->module, "_PyRuntime");
    if (!runtime || (release->minor >= FIRST_SELF_DESCRIBING_PYTHON &&
                     !python_layout_from_runtime(reader, runtime, &found->layout)))
        return false;
    uint64_t interpreter = reader_pointer(reader, runtime + layout->runtime.interpreters);
    for (size_t interpreters = 0, states = 0; interpreter && interpreters < MOST_INTERPRETERS;
         interpreters++) {
        uint64_t state = reader_pointer(reader, interpreter + layout->interpreter.threads);
        for (; state && states < MOST_LISTED_THREADS; states++) {
            if (adopt_state(found, thread, state))
                return true;
            state = reader_pointer(reader, state + THREAD_NEXT_AT);
        }
        interpreter = reader_pointer(reader, interpreter + layout->interpreter.next);
    }
    return false;
}

bool python_thread_find(struct runtime_reader reader, const struct python_release *release,
                        const struct thread *thread, struct python_thread *found)
{
    *found = (struct python_thread){reader};
    if (!python_release_is_known(release))
        return false;
    python_layout_of_release(release->minor, &found->layout);
    if (find_by_descriptor(found, release, thread))
        return true;
    return !image_incomplete(reader.process->core.image) && find_in_list(found, release, thread);
}

uint64_t python_held_gil(const struct python_thread *thread)
{
    const struct python_layout *layout = &thread->layout;
    struct runtime_reader reader = thread->reader;
    uint64_t gil =
        layout->minor < 12
            ? reader_pointer(reader, thread->interpreter + layout->interpreter.runtime) + layout->gil.at
            : reader_pointer(reader, thread->interpreter + layout->gil.at);
    bool is_last_holder = reader_pointer(reader, gil + layout->gil.holder) == thread->state;
    return reader_integer(reader, gil + layout->gil.locked, sizeof(int)) == 1 && is_last_holder ? gil : 0;
}

/* The end of PyConfig, which has kept this shape while its place in the interpreter has moved. */
struct python_config_end {
    uint64_t paths[6]; /* the executable and the prefixes */
    uint32_t skips_first_line, padding;
    uint64_t command, module, file;
};

static bool is_config_end(struct process *process, const struct python_config_end *config)
{
    if (config->skips_first_line > 1 || !!config->command + !!config->module + !!config->file != 1)
        return false;
    for (size_t i = 0; i < COUNT_OF(config->paths); i++)
        if (!may_be_structure(process, config->paths[i]) || module_at(process, config->paths[i]))
            return false;
    return true;
}

const char *python_script(const struct python_thread *thread)
{
    struct runtime_reader reader = thread->reader;
    struct python_config_end config;
    core_expect(&reader.process->core, thread->interpreter, INTERPRETER_WORDS * 8);
    for (uint64_t i = 0; i < INTERPRETER_WORDS; i++) {
        uint64_t at = thread->interpreter + 8 * i;
        if (!memory_read(reader.process, at, &config, sizeof config) ||
            !is_config_end(reader.process, &config))
            continue;
        /* A command is the program's text, and may hold a secret. */
        const char *name = python_wide_text(reader, config.module ?: config.file);
        if (name && reader_bytes(reader, at, &config, sizeof config))
            return path_base_name(name);
    }
    return NULL;
}
