#include "analyzer/forensics/crash.h"

#include "base/text.h"

#include <limits.h>

const char *crash_module_offset(struct crash *crash, const struct module *module, uint64_t address)
{
    char offset[ADDRESS_TEXT_SIZE];
    const char *name = module->name ? utf8_copy(&crash->record->arena, module->name, NAME_MAX) : "?";
    return arena_format(&crash->record->arena, "%s+%s", name,
                        address_to_text(address - module->bias, offset));
}

const char *crash_function_name(struct crash *crash, uint64_t address)
{
    const char *name = code_name(crash->process, address);
    const struct module *module = module_at(crash->process, address);
    if (name || !module)
        return arena_copy(&crash->record->arena, name);
    return crash_module_offset(crash, module, code_function_start(crash->process, address) ?: address);
}
