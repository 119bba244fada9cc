/* A build's answers that took DWARF or a search to find, in the disk cache. */
#pragma once

#include "analyzer/symbols/build.h"

/* Adds to the build's answers those that other runs have kept. */
void kept_answers_load(struct build *build);
/* Keeps an answer that holds no pointer. */
void kept_answers_add(struct build *build, enum build_question question, uint64_t address, const void *answer,
                      size_t size);
void kept_answers_add_location(struct build *build, uint64_t address, const struct location *location);
/* Writes the answers that were added, all in one call. */
void kept_answers_save(struct build *build);
