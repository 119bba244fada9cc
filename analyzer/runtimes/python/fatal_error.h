/* The text that was passed to Py_FatalError. */
#pragma once

#include "analyzer/runtimes/reader.h"
#include "analyzer/runtimes/runtimes.h"

/* NULL unless the crash is such an abort and its text is found. It lives in the process's arena. */
const char *python_fatal_error(struct crash *crash);
/* Without symbols: notes each text that may be it, for a thread that has aborted at `sp`. */
void python_note_fatal_error(struct runtime_reader reader, uint64_t sp);
