/* Takes the place of libunwind_check.c in a build without GNU libunwind. */
#include "analyzer/unwind/libunwind_check.h"

struct libunwind_check libunwind_check(UNUSED struct process *process,
                                       UNUSED const struct registers *registers, UNUSED struct walk *walk)
{
    return (struct libunwind_check){LIBUNWIND_UNAVAILABLE};
}
