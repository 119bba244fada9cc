/* What surrounds every page: its head, the menu and the foot; and the files that live pages refer to. */
#pragma once

#include "web/page.h"

/* From the doctype to the open <header>; then the page writes its heading and its figures, and closes it. */
void page_start(struct web_page *page, const char *title);
/* The same, with the title as its heading, and a line on what the page is for. */
void page_start_titled(struct web_page *page, const char *title, const char *purpose);
void page_finish(struct web_page *page);
/* From the doctype to the open <body>, for a page that shows nothing of the store. */
void page_start_bare(struct web_page *page, const char *title);
void write_brand(struct web_page *page);

/* Fills the reply if the path is a style sheet's, a script's or a picture's. */
bool shell_asset(const char *path, struct page_reply *reply);
