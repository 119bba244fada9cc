/* The half hour before a crash, or before a cluster's crashes, for a terminal. */
#pragma once

#include "epidemiology/history/lead_up.h"

/* Prints nothing if it is empty. */
void print_lead_up(const struct lead_up *lead_up);
