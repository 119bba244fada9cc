/* Finds CPython in a process, and the state of one of its threads. The core alone is enough, so the frames of
 * an interpreter whose binary is missing are read too. */
#pragma once

#include "analyzer/runtimes/python/layout.h"

struct python_release {
    struct module *module; /* libpython, or the program */
    int major, minor;      /* 0 if unknown */
    bool is_embedded;      /* the module has a program's own code too */
};

/* By the names of the modules. False if none is of Python's. */
bool python_release_by_names(struct process *process, struct python_release *release);
/* By the symbols of a module that is known to hold the interpreter. */
void python_release_by_symbols(struct process *process, struct module *module,
                               struct python_release *release);

static inline bool python_release_is_known(const struct python_release *release)
{
    return release->major == 3 && release->minor >= OLDEST_PYTHON && release->minor <= NEWEST_PYTHON;
}

struct python_thread {
    struct runtime_reader reader;
    struct python_layout layout;
    uint64_t state, interpreter; /* the addresses of its PyThreadState and its PyInterpreterState */
};

/* False if the thread has never run Python, or if its state is damaged or not in the core. */
bool python_thread_find(struct runtime_reader reader, const struct python_release *release,
                        const struct thread *thread, struct python_thread *found);
/* The address of the GIL if the thread holds it, or 0. */
uint64_t python_held_gil(const struct python_thread *thread);
/* The base name of the script, or the name of the module, that the interpreter was started with; or NULL. */
const char *python_script(const struct python_thread *thread);
