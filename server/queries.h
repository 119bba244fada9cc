/* For the files that run this folder's SQL. */
#pragma once

#include "schema/query.h"

extern const struct asset server_assets[];
