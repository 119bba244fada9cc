/* What people have made of a cluster or a host, for a terminal. */
#pragma once

#include "cli/command.h"
#include "triage/trail.h"

/* The members that trail_annotate and cluster_annotate add to an object; nothing for those that it lacks. */
void print_dossier(const json_t *object);

/* Ends a command that has changed the subject: says what was done and how to undo it, or prints the error. */
enum exit_status print_change(const struct invocation *call, struct store *store, struct subject subject,
                              enum change_outcome outcome, struct error *error);
