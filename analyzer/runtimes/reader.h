/* Reads a runtime's structures, and can note what it read. So the code that analyzes a core also says what a
 * specimen must hold, which is then the fields that were read and none of the program's values. */
#pragma once

#include "analyzer/process/memory.h"

enum { RUNTIME_TEXT_SIZE = 1024 };

struct runtime_reader {
    struct process *process;
    range_list *noted; /* NULL: note nothing */
};

bool reader_bytes(struct runtime_reader reader, uint64_t address, void *out, size_t size);
/* An unsigned integer of 1 to 8 bytes. It is 0 if unknown, which suits a pointer that is to be followed. */
uint64_t reader_integer(struct runtime_reader reader, uint64_t address, size_t size);

static inline uint64_t reader_pointer(struct runtime_reader reader, uint64_t address)
{
    return reader_integer(reader, address, sizeof(uint64_t));
}

/* Text of a known length, cut to fit. False, and nothing is noted, unless it is UTF-8 without control
 * characters other than white space. */
bool reader_text(struct runtime_reader reader, uint64_t address, uint64_t length,
                 char out[RUNTIME_TEXT_SIZE]);
/* The same for text that ends with a NUL. */
bool reader_c_text(struct runtime_reader reader, uint64_t address, char out[RUNTIME_TEXT_SIZE]);

/* The same reader, for trying what may turn out to be something else. */
static inline struct runtime_reader reader_without_notes(struct runtime_reader reader)
{
    return (struct runtime_reader){reader.process};
}

/* Whether a word can be the address of a structure that the runtime writes to. */
static inline bool may_be_structure(struct process *process, uint64_t word)
{
    return word >= PAGE && word % 8 == 0 && memory_allows(process, word, PF_W);
}
