#include "cli/manual/manual.h"

#include "base/asset.h"

extern const struct asset cli_assets[];

static void print_flags(const struct flag *flag)
{
    for (; flag && flag->name; flag++) {
        const char *value = flag->value ?: "";
        printf(" --%s%s", flag->name,
               !*value                                         ? ""
               : !strcmp(value, "DIR")                         ? "=dir"
               : strstr(value, "FILE") || strstr(value, "DIR") ? "=file"
               : strstr(value, "SOURCE")                       ? "=file"
                                                               : "=text");
    }
}

void print_bash_completion(const struct command *const *commands)
{
    fputs(asset_text(cli_assets, "manual/completion.bash"), stdout);
    puts("\ndeclare -gA _epicore_flags=(");
    for (; *commands; commands++) {
        printf("    ['%s']='", (*commands)->name);
        print_flags((*commands)->flags);
        print_flags(COMMON_FLAGS);
        puts("'");
    }
    puts(")");
}
