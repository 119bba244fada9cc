/* The payload of a Rust panic: a `dyn Any` that is nearly always a &str or a String. */
#pragma once

#include "analyzer/runtimes/reader.h"

enum { STR_SIZE = 16, STRING_SIZE = 24 };

/* Whether a word can be the address of a struct among a module's constants. */
bool rust_is_constant(struct process *process, uint64_t address);
/* By the vtable of a `dyn Any`: the size of its value if that can be a &str or a String, or 0. */
uint64_t rust_payload_size(struct runtime_reader reader, uint64_t vtable);
bool rust_read_payload(struct runtime_reader reader, uint64_t address, uint64_t size,
                       char out[RUNTIME_TEXT_SIZE]);

/* The text of the earliest panic that is still unwinding the stack above `sp`. */
bool rust_find_first_panic(struct runtime_reader reader, const struct thread *thread, uint64_t sp,
                           char out[RUNTIME_TEXT_SIZE]);
