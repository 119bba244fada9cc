/* SQL that came over the network, answered by a process of its own. SQLite looks at a deadline only between
 * a statement's steps, and one step can take hours; a process can be ended at any moment, and its memory is
 * its own. It is started as a child is, and so has no credentials and no network. */
#pragma once

#include "base/time.h"
#include "web/inquiry.h"

#define INQUIRY_TIME (10 * SECOND)
enum { STUDY_TIMES_AS_LONG = 6, MOST_INQUIRIES = 2, MOST_INQUIRIES_WAITING = 16 };

/* Runs the inquiries of one database. They take turns, since each has a process and much memory. Those who
 * wait for one study share it. The path must outlive it. */
struct inquirer *inquirer_new(const char *database, int64_t time_limit);
void inquirer_free(struct inquirer *inquirer);
