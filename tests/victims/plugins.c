/* Loads libraries far apart in a large heap, and dies in the last one, holding a pointer into that heap.
 * Built with -shared, it is such a library. usage: plugins LIBRARY... */
#define _GNU_SOURCE
#include "fatal_handler.h"

#include <dlfcn.h>
#include <stdlib.h>

long plugin_entry(const long *heap, const long *null);

long plugin_entry(const long *heap, const long *null)
{
    return *null + *heap;
}

int main(int argc, char **argv)
{
    long (*entry)(const long *, const long *) = NULL;
    long *middle = NULL;
    install_fatal_handler("nested");
    for (int i = 1; i < argc; i++) {
        long *filler = malloc(100000);
        middle = i == argc / 2 ? filler : middle;
        entry = dlsym(dlopen(argv[i], RTLD_NOW), "plugin_entry");
    }
    return entry ? (int)entry(middle, NULL) + 1 : 2;
}
