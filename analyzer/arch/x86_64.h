/* x86-64's registers by DWARF number, for the few forensics that are about this architecture alone. */
#pragma once

#include "analyzer/arch/arch.h"

enum { RAX, RDX, RCX, RBX, RSI, RDI, RBP, RSP, R8, R9, R10, R11, R12, R13, R14, R15, X86_REGISTERS };
