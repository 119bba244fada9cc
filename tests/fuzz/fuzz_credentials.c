/* AWS's shared files, and the answers of those who issue credentials. */
#include "fuzz.h"

#include "net/credentials/aws.h"
#include "net/credentials/entra.h"
#include "net/url.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    GUARD(arena_release) struct arena arena = {0};
    GUARD(aws_profile_release) struct aws_profile profile = {"default"};
    const char *text = arena_copy_span(&arena, data, size);
    aws_profile_read(&profile, &arena, text, size % 2);
    url_host(&arena, text);

    struct aws_credentials aws = {0};
    struct entra_credentials entra = {0};
    int64_t lifetime = 0;
    aws_credentials_read(&aws, text, &lifetime);
    entra_credentials_read(&entra, text, &lifetime);
    /* These go into headers. */
    if (strpbrk(aws.key_id, "\r\n") || strpbrk(aws.session, "\r\n") || strpbrk(entra.bearer, "\r\n"))
        abort();
    return 0;
}
