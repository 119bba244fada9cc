/* One function for each kind of page. */
#pragma once

#include "web/shell.h"

void write_overview(struct web_page *page);
void write_cluster_list(struct web_page *page);
void write_host_list(struct web_page *page);
void write_label_list(struct web_page *page);
void write_crash_list(struct web_page *page);
void write_gaps(struct web_page *page);

void write_cluster(struct web_page *page);
void write_label(struct web_page *page);
void write_host(struct web_page *page);
void write_crash(struct web_page *page);

void write_search(struct web_page *page);
void write_console(struct web_page *page);
void write_study(struct web_page *page);
void write_releases(struct web_page *page);
/* These two read nothing of the store. The second shows the page's status and complaint. */
void write_sign_in(struct web_page *page);
void write_problem(struct web_page *page);
