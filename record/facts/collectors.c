#include "record/facts/collectors.h"

#include "base/text.h"
#include "record/facts/spellings.h"

#include <sys/xattr.h>

/* core.COMM.UID.BOOTID.PID.MICROSECONDS[.zst]. COMM has its dots escaped; an uploader that turns the
 * backslash into a slash leaves only its end in the base name, so the match starts from the boot id. */
static void from_systemd_name(struct facts *facts, const char *name)
{
    for (const char *dot = strchr(name, '.'); dot && strlen(dot) > 32; dot = strchr(dot + 1, '.')) {
        char boot_id[33], time[18];
        int end = 0;
        if (sscanf(dot, ".%32[0-9a-f].%*[0-9].%17[0-9]%n", boot_id, time, &end) == 2 &&
            strlen(boot_id) == 32 && strlen(time) == 16 && (!dot[end] || dot[end] == '.')) {
            facts_offer(facts, ORIGIN_FILE_NAME, "time", time);
            facts_offer(facts, ORIGIN_FILE_NAME, "boot_id", boot_id);
            return;
        }
    }
}

/* UUID-dump-SECONDS-POD-PROGRAM-PID-SIGNAL. The later parts hold hyphens, so only the time is certain. */
static void from_dump_handler_name(struct facts *facts, const char *name)
{
    const char *mark = strstr(name, "-dump-");
    char time[11];
    int end = 0;
    if (mark && sscanf(mark, "-dump-%10[0-9]-%n", time, &end) == 1 && end && strlen(time) == 10)
        facts_offer(facts, ORIGIN_FILE_NAME, "time", time);
}

void facts_from_name(struct facts *facts, const char *path)
{
    from_systemd_name(facts, path_base_name(path));
    from_dump_handler_name(facts, path_base_name(path));
}

void facts_from_xattr(struct facts *facts, const char *name, const char *value)
{
    if (!strcmp(name, "user.coredump.timestamp"))
        facts_offer(facts, ORIGIN_XATTR, "time", value);
    else if (!strcmp(name, "user.coredump.hostname"))
        facts_offer_hostname(facts, ORIGIN_XATTR, value);
}

void facts_from_xattrs(struct facts *facts, int fd)
{
    char names[4096], value[256];
    ssize_t size = flistxattr(fd, names, sizeof names);
    for (const char *name = names; name < names + MAX(size, 0); name += strlen(name) + 1) {
        ssize_t length =
            text_starts_with(name, "user.coredump.") ? fgetxattr(fd, name, value, sizeof value - 1) : -1;
        if (length > 0) {
            value[length] = '\0';
            facts_from_xattr(facts, name, value);
        }
    }
}

void facts_from_metadata(struct facts *facts, const char *key, const char *value)
{
    static const char *const UPLOADERS_OWN[] = {"s3cmd-attrs", "mc-attrs", "md5chksum", "md5",
                                                "sha256",      "atime",    "btime",     "ctime",
                                                "mode",        "uid",      "gid",       NULL};
    if (!strcmp(key, "mtime"))
        facts_offer(facts, ORIGIN_FILE_TIME, "time", value);
    else if (text_among(key, UPLOADERS_OWN) || key_suggests_secrets(key))
        return;
    else if (!facts_add_spelled(facts, ORIGIN_METADATA, key, value, NULL))
        facts_offer(facts, ORIGIN_METADATA, key, value); /* a "date" that is no time is still a label */
}
