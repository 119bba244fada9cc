/* The addresses of the real clouds, which no test may talk to. */
#include "unit.h"

#include "ingest/net/service.h"
#include "ingest/net/url.h"

static void set_only(const char *const *variables)
{
    clearenv();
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

TEST(a_url_is_shown_without_what_may_be_a_credential)
{
    GUARD(arena_release) struct arena arena = {0};
    assert_string_equal(url_without_secrets(&arena, "https://u:p@ss@host/a@b?sig=1#x"), "https://host/a@b");
    assert_string_equal(url_without_secrets(&arena, "http://host?to=a@b"), "http://host");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_bucket_is_addressed_by_host_unless_its_name_or_an_endpoint_forbids_it),
        cmocka_unit_test(a_container_is_addressed_by_its_account_and_cloud),
        cmocka_unit_test(credentials_that_are_incomplete_are_named),
        cmocka_unit_test(a_url_is_shown_without_what_may_be_a_credential),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
