/* Text that a runtime has written to pages which it mapped for the purpose. */
#pragma once

#include "analyzer/process/memory.h"

enum { PAGE_HEAD_SIZE = 8 };
typedef bool page_head_test(const char head[PAGE_HEAD_SIZE]);

struct found_pages {
    uint64_t start;   /* 0 if there are none */
    uint64_t pointer; /* where the word that leads to them is */
};

/* Takes the first word in a range that points at such pages, if they start as `test` wants. */
struct found_pages find_pages(struct process *process, uint64_t start, size_t size, page_head_test *test);
/* The first module whose name starts so, or NULL. */
struct module *module_named(const struct process *process, const char *prefix);
