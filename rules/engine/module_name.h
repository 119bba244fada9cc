/* What a signature calls the module of a frame that has no function name. */
#pragma once

#include "record/record.h"

/* The module's name; or, for a library whose name may change from run to run, what stands for its build. */
const char *stable_module_name(struct record *record, const char *module);
