/* The evaluator of DWARF expressions, over any operations. */
#include "fuzz.h"

#include "analyzer/unwind/expression.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Dwarf_Op operations[64];
    struct expression expression = {operations};
    for (struct cursor bytes = cursor_over(data, size);
         bytes.left && expression.count < COUNT_OF(operations);) {
        Dwarf_Op *operation = &operations[expression.count];
        operation->atom = (uint8_t)cursor_integer(&bytes, 1);
        operation->number = cursor_uleb(&bytes);
        operation->number2 = cursor_uleb(&bytes);
        operation->offset = 3 * expression.count++;
    }
    struct process process = {.arch = &ARCH_X86_64};
    uint64_t result;
    bool is_value;
    expression_evaluate(&process, &expression, &(struct registers){.known = 0xff}, 16, &result, &is_value);
    return 0;
}
