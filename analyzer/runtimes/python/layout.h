/* Where one release of CPython keeps the fields that are read. Offsets are in bytes, for 64-bit Linux. */
#pragma once

#include "analyzer/runtimes/reader.h"

enum { OLDEST_PYTHON = 9, FIRST_SELF_DESCRIBING_PYTHON = 13, NEWEST_PYTHON = 14 };
/* These are alike in all releases. */
enum { THREAD_NEXT_AT = 8, THREAD_INTERPRETER_AT = 16 };

struct python_layout {
    int minor;
    bool free_threaded;
    struct {
        uint64_t interpreters;
    } runtime;
    struct {
        uint64_t next, threads, runtime;
    } interpreter;
    /* Up to 3.11 the runtime holds the GIL's struct. Later the interpreter points to it. */
    struct {
        uint64_t at, holder, locked;
    } gil;
    /* `c_frame` points to a struct on the C stack for each call of the interpreter; 3.10 to 3.12 have it. */
    struct {
        uint64_t pthread, frame, c_frame;
    } thread;
    struct {
        uint64_t previous, frame;
    } c_frame;
    struct {
        uint64_t previous, code, instruction, is_entry, owner, copy_index;
    } frame;
    /* `copies` are the threads' own copies of the instructions, in a free-threaded 3.14. */
    struct {
        uint64_t name, file, lines, first_line, instructions, copies;
    } code;
    struct {
        uint64_t length, state, ascii_data, wide_data;
    } string;
    struct {
        uint64_t length, data;
    } bytes;
};

/* For 3.9 to 3.12, from a table. False for any other. */
bool python_layout_of_release(int minor, struct python_layout *layout);
/* For 3.13 and 3.14, from the _Py_DebugOffsets with which _PyRuntime begins. False if there are none at that
 * address, or if they are of another release or of a pre-release. */
bool python_layout_from_runtime(struct runtime_reader reader, uint64_t runtime, struct python_layout *layout);
