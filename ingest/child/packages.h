/* Gives the analyzer the files of the packages among the --symbols. Each of these does its work once, until
 * `packages` of the child is cleared, and returns whether the analyzer has been given anything. */
#pragma once

#include "ingest/child/child.h"

/* Those that were named themselves. */
bool child_offer_named_packages(struct child *child);
/* Those in the named folders. A folder may hold any archive, so this waits until symbols are lacking. */
bool child_offer_found_packages(struct child *child);
