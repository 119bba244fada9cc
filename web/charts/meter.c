/* A bar that shows one share. */
#include "web/charts/charts.h"

void chart_meter(struct web_page *page, double share, const char *classes)
{
    html(page->out,
         "<svg class=\"meter\" aria-hidden=\"true\">"
         "<rect class=\"track\" width=\"100%%\" height=\"100%%\" rx=\"3\"/>"
         "<rect class=\"%s\" width=\"%.1f%%\" height=\"100%%\" rx=\"3\"/></svg>",
         classes, share > 0 ? MIN(MAX(100 * share, 0.8), 100) : 0);
}
