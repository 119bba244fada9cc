/* The addresses of the real clouds, which no test may talk to. */
#include "unit.h"

#include "base/backoff.h"
#include "base/time.h"
#include "net/reply.h"
#include "net/service.h"
#include "net/url.h"

static void set_only(const char *const *variables)
{
    clearenv();
    setenv("AWS_EC2_METADATA_DISABLED", "true", 1);
    setenv("AZURE_TOKEN_CREDENTIALS", "EnvironmentCredential", 1);
    for (; *variables; variables += 2)
        setenv(variables[0], variables[1], 1);
}
#define SET_ONLY(...) set_only((const char *const[]){__VA_ARGS__, NULL})

static void assert_address(struct service *service, const char *expected)
{
    struct call call = {.key = "a b/core+1"};
    assert_non_null(service);
    assert_true(service->prepare(service, &call, NULL));
    assert_string_equal(call.url, expected);
    vector_release(&call.headers);
    arena_release(&call.arena);
    service_free(service);
}

TEST(a_bucket_is_addressed_by_host_unless_its_name_or_an_endpoint_forbids_it)
{
    SET_ONLY("AWS_DEFAULT_REGION", "eu-west-1");
    assert_address(s3_service("cores", NULL), "https://cores.s3.eu-west-1.amazonaws.com/a%20b/core%2B1");
    assert_address(s3_service("my.cores", NULL),
                   "https://s3.eu-west-1.amazonaws.com/my.cores/a%20b/core%2B1");
    SET_ONLY("AWS_ENDPOINT_URL", "http://general", "AWS_ENDPOINT_URL_S3", "http://store:9000/");
    assert_address(s3_service("cores", NULL), "http://store:9000/cores/a%20b/core%2B1");
}

TEST(a_container_is_addressed_by_its_account_and_cloud)
{
    SET_ONLY("AZURE_STORAGE_ACCOUNT", "fleet", "AZURE_STORAGE_SAS_TOKEN", "?sig=1\n");
    assert_address(azure_service("cores", NULL, NULL),
                   "https://fleet.blob.core.windows.net/cores/a%20b/core%2B1?sig=1");
    SET_ONLY("AZURE_STORAGE_CONNECTION_STRING",
             "accountname=fleet; AccountKey=a2V5cw==;EndpointSuffix=core.example");
    assert_address(azure_service("cores", NULL, NULL),
                   "https://fleet.blob.core.example/cores/a%20b/core%2B1");
}

TEST(credentials_that_are_incomplete_are_named)
{
    struct error error;
    SET_ONLY("AWS_ACCESS_KEY_ID", "key");
    assert_null(s3_service("cores", &error));
    assert_non_null(strstr(error.message, "AWS_SECRET_ACCESS_KEY"));
    assert_null(azure_service("cores", NULL, &error));
    assert_non_null(strstr(error.message, "AZURE_STORAGE_ACCOUNT"));
    SET_ONLY("AZURE_STORAGE_ACCOUNT", "fleet", "AZURE_STORAGE_KEY", "not base64!");
    assert_null(azure_service("cores", NULL, &error));
    assert_non_null(strstr(error.message, "not base64"));
}

/* libcurl would guess http://, and send the credentials in the clear. */
TEST(an_endpoint_without_a_scheme_is_refused)
{
    struct error error;
    SET_ONLY("AZURE_STORAGE_SERVICE_ENDPOINT", "store.example", "AZURE_STORAGE_SAS_TOKEN", "sig=1");
    assert_null(azure_service("cores", NULL, &error));
    assert_non_null(strstr(error.message, "must start with http"));
    SET_ONLY("AWS_ENDPOINT_URL_STS", "sts.example", "AWS_WEB_IDENTITY_TOKEN_FILE", "token", "AWS_ROLE_ARN",
             "role");
    assert_null(s3_service("cores", &error));
    assert_non_null(strstr(error.message, "must start with http"));
}

static int64_t pause_asked_by(const char *header)
{
    struct reply reply = {0};
    reply_read_header(&reply, header, strlen(header));
    return reply.retry_after;
}

TEST(a_server_may_ask_for_a_pause_in_seconds_or_by_a_date)
{
    assert_int_equal(pause_asked_by("Retry-After: 7\r\n"), 7 * SECOND);
    assert_int_equal(pause_asked_by("Retry-After: Fri, 01 Jan 2100 00:00:00 GMT"), HOUR);
    assert_int_equal(pause_asked_by("Retry-After: Sat, 01 Jan 2000 00:00:00 GMT"), 0);
    assert_int_equal(pause_asked_by("Retry-After: -1"), 0);
}

TEST(the_pause_doubles_up_to_the_longest_and_heeds_the_server_within_reason)
{
    struct backoff backoff = {SECOND, HOUR};
    for (int64_t whole = SECOND; backoff.failures < 100; whole = MIN(2 * whole, HOUR))
        assert_in_range(backoff_next(&backoff, 0), whole / 4 * 3, whole);
    assert_int_equal(backoff_next(&BACKOFF_WAITING, 7 * SECOND), 7 * SECOND);
    assert_int_equal(backoff_next(&BACKOFF_WAITING, HOUR), MINUTE);
}

TEST(a_url_is_shown_without_what_may_be_a_credential)
{
    GUARD(arena_release) struct arena arena = {0};
    assert_string_equal(url_without_secrets(&arena, "https://u:p@ss@host/a@b?sig=1#x"), "https://host/a@b");
    assert_string_equal(url_without_secrets(&arena, "http://host?to=a@b"), "http://host");
    assert_string_equal(url_without_secrets(&arena, "http://[::1]:80/a@b"), "http://[::1]:80/a@b");
    assert_string_equal(url_without_secrets(&arena, "https://u:pa/s?s@x@host/a@b"), "https://host/a@b");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_bucket_is_addressed_by_host_unless_its_name_or_an_endpoint_forbids_it),
        cmocka_unit_test(a_container_is_addressed_by_its_account_and_cloud),
        cmocka_unit_test(credentials_that_are_incomplete_are_named),
        cmocka_unit_test(an_endpoint_without_a_scheme_is_refused),
        cmocka_unit_test(a_server_may_ask_for_a_pause_in_seconds_or_by_a_date),
        cmocka_unit_test(the_pause_doubles_up_to_the_longest_and_heeds_the_server_within_reason),
        cmocka_unit_test(a_url_is_shown_without_what_may_be_a_credential),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
