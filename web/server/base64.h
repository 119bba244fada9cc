#pragma once

#include "base/arena.h"

/* The bytes, with a NUL after them; NULL if the text is not base64. */
char *base64_decode(struct arena *arena, const char *text, size_t *size);
