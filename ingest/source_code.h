/* The source of the user's frames: a few lines of it, and a link to the repository. */
#pragma once

#include "net/http.h"
#include "record/record.h"

/* The strings must outlive their use. */
struct source_code_options {
    text_list folders; /* a file is found by the end of its path, and never outside them */
    text_list links;   /* each is a URL template, or PREFIX=TEMPLATE for the files under PREFIX */
    /* Only for a core that the user named, and never for a stored crash, which may have been uploaded. */
    bool opens_recorded_paths;
    const char *debuginfod; /* the value of DEBUGINFOD_URLS, or NULL */
    struct http *http;      /* for that */
};

MUST_CHECK bool source_link_check(const char *link, struct error *error);
/* Fills `source` in the first of the user's frames of each stack. The frames must have been judged. */
void source_code_add(const struct source_code_options *options, struct record *record);
