/* CPython's strings, as UTF-8 in the process's arena. Each gives NULL unless the memory holds a printable
 * one. */
#pragma once

#include "analyzer/runtimes/python/layout.h"

/* A str object. */
const char *python_text(struct runtime_reader reader, const struct python_layout *layout, uint64_t object);
/* A wchar_t string. */
const char *python_wide_text(struct runtime_reader reader, uint64_t address);
