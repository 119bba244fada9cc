/* Azure Blob Storage: SAS, Shared Key, connection strings and bearer tokens. */
#include "net/service.h"

#include "base/encoding.h"
#include "base/system/environment.h"
#include "base/text.h"
#include "net/credentials/entra.h"
#include "net/reply.h"
#include "net/url.h"
#include "net/xml.h"

#include <openssl/hmac.h>
#include <openssl/sha.h>
#include <strings.h>
#include <time.h>

#define VERSION "2021-12-02"
/* The emulator's account, which Microsoft publishes. */
#define DEVELOPMENT_STORAGE                                                                         \
    "AccountName=devstoreaccount1;BlobEndpoint=http://127.0.0.1:10000/devstoreaccount1;AccountKey=" \
    "Eby8vdM02xNOcqFlqUwJPLlmEtlCDXJ1OUzFT50uSRZ6IFsuFq2UVErCz4I6tq/K1SZFPTOtr/KBHBeksoGMGw=="

struct azure {
    struct service service;
    const char *account, *endpoint, *container, *sas;
    const char *key;
    size_t key_size;
    struct entra_credentials entra;
};

static const char *shared_key(const struct azure *azure, struct call *call, const char *path,
                              const char *date)
{
    struct arena *arena = &call->arena;
    const char *text =
        arena_format(arena, "GET\n\n\n\n\n\n\n\n%s\n\n\n%s\nx-ms-date:%s\nx-ms-version:" VERSION "\n/%s%s",
                     call->if_match ?: "", call->range ?: "", date, azure->account, path);
    for (const char *at = call->query; at && *at;) {
        size_t name = strcspn(at, "="), pair = strcspn(at, "&");
        text = arena_format(arena, "%s\n%.*s:%s", text, (int)name, at,
                            url_decode(arena, at + name + 1, pair - name - 1));
        at += pair + (at[pair] == '&');
    }
    uint8_t digest[SHA256_DIGEST_LENGTH];
    HMAC(EVP_sha256(), azure->key, (int)azure->key_size, (const uint8_t *)text, strlen(text), digest, NULL);
    return arena_format(arena, "Authorization: SharedKey %s:%s", azure->account,
                        base64_from_bytes(arena, digest, sizeof digest));
}

static bool prepare(struct service *service, struct call *call, struct error *error)
{
    struct azure *azure = (struct azure *)service;
    struct arena *arena = &call->arena;
    char date[40];
    strftime(date, sizeof date, "%a, %d %b %Y %H:%M:%S GMT",
             gmtime_r(&(time_t){time(NULL)}, &(struct tm){0}));
    const char *url = arena_format(arena, "%s/%s%s%s", azure->endpoint, azure->container,
                                   call->key ? "/" : "", url_encode(arena, call->key ?: "", "/"));
    call->url = arena_format(arena, "%s%s%s%s%s", url, call->query || azure->sas ? "?" : "",
                             call->query ?: "", call->query && azure->sas ? "&" : "", azure->sas ?: "");
    *vector_add(&call->headers) = "x-ms-version: " VERSION;
    *vector_add(&call->headers) = arena_format(arena, "x-ms-date: %s", date);
    if (!token_renew(&azure->entra.token, error))
        return false;
    call->credentials = azure->entra.token.number;
    if (azure->key_size)
        *vector_add(&call->headers) = shared_key(azure, call, url + strlen(url_origin(arena, url)), date);
    else if (*azure->entra.bearer)
        *vector_add(&call->headers) = arena_format(arena, "Authorization: Bearer %s", azure->entra.bearer);
    return true;
}

static bool recover(struct service *service, const struct refusal *refusal)
{
    struct azure *azure = (struct azure *)service;
    bool is_stale = refusal->status == 401 || !strcmp(refusal->code, "AuthenticationFailed");
    return is_stale && token_revoke(&azure->entra.token, refusal->credentials);
}

static void advise(const struct service *service, struct error *advice)
{
    const struct azure *azure = (const struct azure *)service;
    if (azure->sas || azure->key_size)
        error_set(advice,
                  "check AZURE_STORAGE_SAS_TOKEN, AZURE_STORAGE_KEY or AZURE_STORAGE_CONNECTION_STRING; it "
                  "needs to read and to list");
    else if (*azure->entra.bearer)
        error_set(advice, "the token from %s needs the role Storage Blob Data Reader",
                  azure->entra.token.issuer.name);
    else
        error_set(advice,
                  "the request was anonymous, because no credentials were found in "
                  "AZURE_STORAGE_CONNECTION_STRING, AZURE_STORAGE_SAS_TOKEN, AZURE_STORAGE_KEY, "
                  "AZURE_CLIENT_SECRET and AZURE_FEDERATED_TOKEN_FILE; %s",
                  azure->entra.token.failure.message);
}

static const char *list_query(struct arena *arena, const char *prefix, const char *marker)
{
    return arena_format(arena, "comp=list%s%s%s%s&restype=container", marker ? "&marker=" : "",
                        url_encode(arena, marker ?: "", ""), *prefix ? "&prefix=" : "",
                        url_encode(arena, prefix, ""));
}

bool azure_read_page(const char *bytes, size_t size, struct listing_page *page)
{
    GUARD(xmlFreeDoc) xmlDoc *document = xml_parse(bytes, size);
    const xmlNode *root = xml_root(document, "EnumerationResults");
    struct arena *arena = &page->arena;
    for (const xmlNode *blob = xml_child(xml_child(root, "Blobs"), "Blob"); blob; blob = xml_next(blob)) {
        const xmlNode *properties = xml_child(blob, "Properties");
        const char *key = xml_text(arena, blob, "Name");
        int64_t length;
        if (!key || !text_to_integer(xml_text(arena, properties, "Content-Length") ?: "", &length) ||
            length < 0)
            return false;
        if (xmlHasProp(xml_child(blob, "Name"), BAD_CAST "Encoded"))
            key = url_decode(arena, key, strlen(key));
        *vector_add(&page->objects) =
            (struct listed_object){key, xml_text(arena, properties, "Etag"), length,
                                   http_date(xml_text(arena, properties, "Last-Modified"))};
    }
    page->next = xml_text(arena, root, "NextMarker");
    return root != NULL;
}

/* The value of one `Name=value;` of a connection string, or NULL. */
static const char *part_of(struct arena *arena, const char *connection, const char *name)
{
    char *rest = arena_copy(arena, connection);
    for (char *part; (part = strsep(&rest, ";"));) {
        const char *key = text_trim(strsep(&part, "="));
        const char *value = part ? text_trim(part) : "";
        if (*value && !strcasecmp(key, name))
            return value;
    }
    return NULL;
}

static bool decode_key(struct azure *azure, const char *key, struct error *error)
{
    if (!(azure->key = base64_to_bytes(&azure->service.arena, key, &azure->key_size)))
        return failure(error, "the storage account's key is not base64");
    return azure->account ||
           failure(error, "a storage key needs the account's name: set AZURE_STORAGE_ACCOUNT");
}

static bool is_of_azure(struct arena *arena, const char *endpoint)
{
    const char *host = url_host(arena, endpoint);
    return text_ends_with(host, ".core.windows.net") || text_ends_with(host, ".storage.azure.net") ||
           text_ends_with(host, ".core.usgovcloudapi.net") || text_ends_with(host, ".core.chinacloudapi.cn");
}

static bool configure(struct azure *azure, const char *sas, struct error *error)
{
    struct arena *arena = &azure->service.arena;
    const char *connection = setting(arena, "AZURE_STORAGE_CONNECTION_STRING", NULL) ?: "";
    if (!strcasecmp(part_of(arena, connection, "UseDevelopmentStorage") ?: "", "true"))
        connection = DEVELOPMENT_STORAGE;
    azure->account = part_of(arena, connection, "AccountName")
                         ?: setting(arena, "AZURE_STORAGE_ACCOUNT", "AZURE_STORAGE_ACCOUNT_NAME", NULL);
    const char *endpoint =
        part_of(arena, connection, "BlobEndpoint") ?: setting(arena, "AZURE_STORAGE_SERVICE_ENDPOINT", NULL);
    if (!endpoint && !azure->account)
        return failure(error,
                       "no storage account: set AZURE_STORAGE_ACCOUNT or AZURE_STORAGE_CONNECTION_STRING");
    if (endpoint && !is_web_url(endpoint))
        return failure(error, "the storage account's endpoint must start with http:// or https://");
    azure->endpoint =
        endpoint
            ? url_without_final_slash(arena, endpoint)
            : arena_format(arena, "%s://%s.blob.%s",
                           part_of(arena, connection, "DefaultEndpointsProtocol") ?: "https", azure->account,
                           part_of(arena, connection, "EndpointSuffix") ?: "core.windows.net");

    const char *key = part_of(arena, connection, "AccountKey");
    sas = sas ?: part_of(arena, connection, "SharedAccessSignature");
    if (!sas && !key && !(sas = setting(arena, "AZURE_STORAGE_SAS_TOKEN", NULL)))
        key = setting(arena, "AZURE_STORAGE_KEY", "AZURE_STORAGE_ACCOUNT_KEY", NULL);
    if (sas) {
        azure->sas = arena_copy(arena, sas + (*sas == '?'));
        return true;
    }
    if (key)
        return decode_key(azure, key, error);
    return entra_credentials_choose(&azure->entra, !is_of_azure(arena, azure->endpoint), arena, error);
}

struct service *azure_service(const char *container, const char *sas, struct error *error)
{
    struct azure *azure = NEW(struct azure);
    struct service *service = &azure->service;
    *service = (struct service){
        .prepare = prepare,
        .recover = recover,
        .advise = advise,
        .list_query = list_query,
        .read_page = azure_read_page,
    };
    service->name = arena_format(&service->arena, "az://%s/", container);
    azure->container = url_encode(&service->arena, container, "$");
    if (configure(azure, sas, error))
        return service;
    service_free(service);
    return NULL;
}
