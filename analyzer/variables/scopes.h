/* The variables that are in scope at an address. */
#pragma once

#include "analyzer/process/process.h"
#include "analyzer/variables/types.h"

enum { MOST_SCOPE_VARIABLES = 2048 };

struct scope_variable {
    Dwarf_Die die;
    Dwarf_Die scope; /* the block or function that declares it */
    size_t function; /* 0 for the real function, 1 for the call inlined in it, and so on */
};

struct scopes {
    Dwarf_Die function; /* the real one */
    size_t function_count;
    VECTOR(struct scope_variable) variables; /* inner scopes first */
    struct build *build;
    uint64_t bias;
};

/* The real function around a run-time address; none without debug info that is sure to be of this build. */
Dwarf_Die scopes_function(struct process *process, uint64_t address);
/* Fills zeroed scopes. False where scopes_function finds none. */
bool scopes_read(struct process *process, uint64_t address, struct scopes *scopes);
void scopes_release(struct scopes *scopes);
#define scopes_release_guard scopes_release

/* The operations of an attribute that is an expression or a list of them, at a link-time address. */
bool scopes_expression(Dwarf_Attribute *attribute, uint64_t linked, struct expression *expression);
/* The link-time address that a DW_OP_addr or a DW_OP_addrx of that attribute stands for. */
bool scopes_address(Dwarf_Attribute *attribute, const Dwarf_Op *operation, uint64_t *linked);
/* The register that an operation names as a location, or NO_REGISTER. */
int scopes_register(const Dwarf_Op *operation);
