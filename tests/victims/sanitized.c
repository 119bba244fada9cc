/* One error for each sanitizer.
 * usage: sanitized SCENARIO */
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FUNCTION __attribute__((noinline))

char *volatile block;
volatile int sink;
int counter;

FUNCTION int add_fee(int amount)
{
    return amount + INT_MAX;
}

FUNCTION int print_freed(void)
{
    char text[16];
    block = strdup("name");
    free(block);
    return snprintf(text, sizeof text, "[%s]", block) + text[1];
}

FUNCTION int use_unset(int index)
{
    block = malloc(8);
    return block[index] ? rand() : 2;
}

FUNCTION void *count_visit(void *unused)
{
    counter++;
    return unused;
}

FUNCTION void race(void)
{
    pthread_t threads[2];
    for (int i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, count_visit, NULL);
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
}

FUNCTION void leak_session(void)
{
    for (int i = 0; i < 10; i++)
        block = malloc(100);
    block = NULL;
}

FUNCTION void leak_name(void)
{
    for (int i = 0; i < 10; i++)
        block = strdup("name");
    block = NULL;
}

int main(int count, char **arguments)
{
    const char *scenario = arguments[1];
    if (!strcmp(scenario, "add_fee"))
        sink = add_fee(count);
    if (!strcmp(scenario, "print_freed"))
        sink = print_freed();
    if (!strcmp(scenario, "use_unset"))
        sink = use_unset(count);
    if (!strcmp(scenario, "count_visit"))
        race();
    if (!strcmp(scenario, "leak_session"))
        leak_session();
    if (!strcmp(scenario, "leak_name"))
        leak_name();
    return 0;
}
