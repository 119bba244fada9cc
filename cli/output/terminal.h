/* Text for a terminal. Names and messages come from cores and users, so everything here prints control
 * characters, direction overrides and bad UTF-8 as escapes such as \x1b. Results go to stdout, and messages
 * to stderr. */
#pragma once

#include "base/buffer.h"

#include <jansson.h>

/* As fprintf, with the whole result made safe but for a final newline. */
void print_safe(FILE *stream, const char *format, ...) PRINTF_LIKE(2, 3);
/* Fills lines to the terminal's width, from `column`, where the cursor is; later lines start at `indent`.
 * Keeps the text's own newlines, and ends with one. */
void print_wrapped(FILE *stream, const char *text, size_t column, size_t indent);
/* "epicore: MESSAGE" on stderr. Any thread may call it. */
void complain(const char *format, ...) PRINTF_LIKE(1, 2);
/* The same, as the callback of what runs for good. */
void log_message(const char *message);

/* A blank line, then a line in bold. */
void print_heading(const char *heading);
/* A name and its text, which is wrapped; nothing for a NULL text. */
void print_field(const char *name, const char *text);
/* The same on one line, for what the user may copy. */
void print_unwrapped_field(const char *name, const char *text);

/* One line on stdout. Takes the reference. */
void print_json(json_t *object);
/* A path or a message as JSON, with '?' for each byte that is not UTF-8; null for NULL. */
json_t *json_of_bytes(const char *text);

enum style { STYLE_PLAIN, STYLE_BOLD, STYLE_DIM, STYLE_ALERT };
/* Does nothing unless the stream is a terminal and NO_COLOR is unset. */
void set_style(FILE *stream, enum style style);
/* The terminal's columns, or 0 when the stream is no terminal. */
size_t terminal_width(FILE *stream);
/* The bytes at the start of `text`, which has been made safe, that fit into `*columns`. It sets that to the
 * columns that they take. */
size_t text_fitting(const char *text, size_t *columns);
