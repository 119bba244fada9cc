/* Text for a terminal. Names and messages come from cores and users, so everything here prints control
 * characters, direction overrides and bad UTF-8 as escapes such as \x1b. */
#pragma once

#include "base/buffer.h"

#include <jansson.h>

/* Appends `text` made safe. Returns the columns that it takes. */
size_t terminal_escape(struct buffer *out, const char *text);

/* As fprintf, with the whole result made safe but for a final newline. */
void print_safe(FILE *stream, const char *format, ...) PRINTF_LIKE(2, 3);
/* Fills lines to the terminal's width, from `column`, where the cursor is; later lines start at `indent`.
 * Keeps the text's own newlines, and ends with one. */
void print_wrapped(FILE *stream, const char *text, size_t column, size_t indent);
/* "epicore: MESSAGE" on stderr. */
void complain(const char *format, ...) PRINTF_LIKE(1, 2);
/* One line on stdout. Takes the reference. */
void print_json(json_t *object);

enum style { STYLE_PLAIN, STYLE_BOLD, STYLE_DIM, STYLE_ALERT };
/* Does nothing unless the stream is a terminal and NO_COLOR is unset. */
void set_style(FILE *stream, enum style style);
/* The terminal's columns, or 0 when the stream is no terminal. */
size_t terminal_width(FILE *stream);
