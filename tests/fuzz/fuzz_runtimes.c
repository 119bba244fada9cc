/* The readers of language runtimes, over a core that has any runtime's state or none. Python's state is read
 * as that of each release in turn, and its bytes also serve as a table of lines. */
#include "fuzz.h"

#include "analyzer/runtimes/go/goroutine.h"
#include "analyzer/runtimes/python/lines.h"
#include "analyzer/runtimes/python/merge.h"
#include "analyzer/runtimes/rust/payload.h"

static void read_python(struct runtime_reader reader, int minor)
{
    struct process *process = reader.process;
    const struct thread *thread = process->core.threads.items;
    struct python_release release = {process->program, 3, minor};
    struct python_thread python;
    struct python_stack stack = {0};
    if (!process->program || !python_thread_find(reader, &release, thread, &python))
        return;
    python_held_gil(&python);
    python_script(&python);
    python_read_stack(&python, thread->registers.value[process->arch->sp], &stack);
    GUARD(walk_release) struct walk walk = {0};
    walk_stack(process, &thread->registers, &walk);
    python_merge(process, &release, &stack, &walk);
    size_t merged = 0;
    FOR_EACH (frame, &walk.frames)
        merged += frame->interpreted != NULL;
    if (merged != stack.frames.count || merged > MOST_PYTHON_FRAMES)
        abort();
    vector_release(&stack.frames);
}

/* Each register in turn stands for the address of a structure. */
static void read_go_and_rust(struct runtime_reader reader)
{
    const struct thread *thread = reader.process->core.threads.items;
    char text[RUNTIME_TEXT_SIZE];
    struct goroutine goroutine;
    for (int number = 0; number < reader.process->arch->register_count; number++) {
        uint64_t address = thread->registers.value[number];
        go_current_goroutine(reader, address, &goroutine);
        go_panic_text(reader, &(struct goroutine){.panic = address}, text);
        rust_read_payload(reader, address, number % 2 ? STR_SIZE : STRING_SIZE, text);
    }
    rust_find_first_panic(reader, thread, thread->registers.value[reader.process->arch->sp], text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    GUARD(image_free) struct image *image = image_from_memory(data, size);
    GUARD(process_release) struct process process = {0};
    GUARD(vector_release) range_list noted = {0};
    struct runtime_reader reader = {&process, &noted};
    for (int minor = OLDEST_PYTHON; minor <= 11; minor++)
        python_line(minor, &(struct cursor){data + size / 2, MIN(size / 2, PAGE)}, 1, size % PAGE);
    if (process_open(&process, image, NULL) != OUTCOME_DONE)
        return 0;
    process_list_modules(&process);
    for (int minor = OLDEST_PYTHON; minor <= NEWEST_PYTHON; minor++)
        read_python(reader, minor);
    read_go_and_rust(reader);
    const struct thread *thread = runtimes_failed_thread(&process);
    runtimes_select_memory(&process, thread, &thread->registers, &(struct runtime_memory){&noted, &noted});
    return 0;
}
