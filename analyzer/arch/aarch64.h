/* aarch64's registers by DWARF number. */
#pragma once

#include "analyzer/arch/arch.h"

enum { X29 = 29, X30, SP, AARCH64_REGISTERS };
