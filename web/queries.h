/* The pages' SQL. */
#pragma once

#include "schema/query.h"

/* Starts the query of that name in queries.sql. */
#define web_query(store, name, ...) query_start(store, web_assets, "queries.sql:" name, __VA_ARGS__)
