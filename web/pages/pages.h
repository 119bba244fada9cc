/* One function for each kind of page. */
#pragma once

#include "web/page.h"

void write_overview(struct web_page *page);
void write_cluster_list(struct web_page *page);
void write_host_list(struct web_page *page);
void write_cluster(struct web_page *page);
void write_label(struct web_page *page);
void write_host(struct web_page *page);
