/* Keeping a long-lived process small. */
#pragma once

/* Lets go of the pages of code and constants that have been touched so far, and of free heap. The loader
 * touches megabytes of libraries that the agent never calls; what it does use comes back from the page
 * cache. */
void footprint_shrink(void);
