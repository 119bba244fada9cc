/* One function for each kind of page. */
#pragma once

#include "web/page.h"

void write_overview(struct page *page);
void write_cluster_list(struct page *page);
void write_host_list(struct page *page);
void write_cluster(struct page *page);
void write_label(struct page *page);
void write_host(struct page *page);
