/* The store's insides, for the files of schema/ alone. */
#pragma once

#include "base/buffer.h"
#include "base/map.h"
#include "schema/query.h"
#include "schema/turns.h"

struct store {
    sqlite3 *db;
    char *path;
    char *why_read_only;     /* the error that a write gives; NULL if the file was opened for writing */
    bool write_failed;       /* for want of room or of permission */
    struct map statements;   /* name to sqlite3_stmt */
    struct map numbers;      /* what has been stored once, to its row's number; see crashes/intern.h */
    struct buffer key;       /* room to build a key of `numbers` */
    struct decoded *decoded; /* shared rows that have been read, or NULL; see crashes/decoded.h */
    char *detail_write, *detail_read;
    int64_t began;  /* when the write lock was taken; 0 without it */
    int64_t held;   /* for how long batches have had it since the last rest */
    int64_t looked; /* when the queue was last found empty */
    struct turns turns;
    int jobs;                    /* calls of store_begin_job that have not ended */
    struct checkpointer *copier; /* this and the next three are checkpoint.c's */
    int copier_users, log_pages;
    int64_t log_limit;
    int64_t bulk_age; /* at which store_commit_bulk commits; 0 without store_expect_bulk */
    int64_t least_cache;
    bool is_shared; /* another connection has written since store_expect_bulk */
    int64_t data_version;
    uint64_t epoch;
    bool marked; /* this transaction has raised the change counter */
};

/* The busy handler. SQLite's own backs off to 100 ms, which would leave the lock idle after each turn. */
int store_wait_for_lock(void *unused, int retries);
/* For a PRAGMA, which takes no parameters. */
MUST_CHECK bool store_set(struct store *store, const char *pragma, int64_t value, struct error *error);
void store_forget_parts(struct store *store);
/* Checks whose file it is, and runs the migrations that it lacks. */
MUST_CHECK bool store_migrate(struct store *store, struct error *error);
