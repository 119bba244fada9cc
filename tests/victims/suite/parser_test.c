/* Crashes on a line without "=". Each -DREVISION moves the code, as another commit would. */
#include <stdio.h>
#include <string.h>

#ifndef REVISION
#define REVISION 1
#endif

__attribute__((used, noinline)) static void changed_elsewhere(void)
{
    __asm__ volatile(".rept %c0\nnop\n.endr" : : "i"(REVISION * 64));
}

__attribute__((noinline)) static int first_of_value(const char *line)
{
    return strchr(line, '=')[1];
}

__attribute__((noinline)) static int parse_line(const char *line)
{
    return printf("%c\n", first_of_value(line)) < 0;
}

int main(int argc, char **argv)
{
    return argc < 2 || parse_line(argv[1]);
}
