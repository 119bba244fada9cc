#include "cli/manual/manual.h"

#include "base/asset.h"
#include "base/text.h"
#include "cli/commands/list.h"

/* As completion.bash reads it. */
static const char *kind_of(const char *value)
{
    if (strchr(value, '|'))
        return value;
    return text_equal(value, "DIR")                                   ? "dir"
           : text_equal(value, "FILE") || text_equal(value, "SOURCE") ? "file"
                                                                      : "text";
}

static void print_flags(const struct flag *flags)
{
    for (const struct flag *flag = flags; flag && flag->name; flag++)
        printf(" --%s%s%s", flag->name, flag->value ? "=" : "", flag->value ? kind_of(flag->value) : "");
}

void print_bash_completion(void)
{
    fputs(asset_text(cli_assets, "manual/completion.bash"), stdout);
    puts("\ndeclare -gA _epicore_flags=(");
    for (const struct command *command = NULL; (command = command_next(command));) {
        printf("    ['%s']='", command->name);
        print_flags(command->flags);
        print_flags(COMMON_FLAGS);
        puts("'");
    }
    puts(")");
}
