/* Which issuer is chosen. Choosing sends nothing, so the real addresses can be checked here. */
#include "unit.h"

#include "net/credentials/aws.h"
#include "net/credentials/entra.h"
#include "net/url.h"

static const char *aws_issuer(struct arena *arena, bool has_own_endpoint)
{
    struct aws_credentials credentials = {0};
    struct aws_context context = {&(struct aws_profile){"default"}, "us-east-1", NULL, has_own_endpoint};
    return aws_credentials_choose(&credentials, &context, arena, NULL) ? credentials.token.issuer.url
                                                                       : "refused";
}

static const char *azure_issuer(struct arena *arena, bool has_own_endpoint)
{
    struct entra_credentials credentials = {0};
    assert_true(entra_credentials_choose(&credentials, has_own_endpoint, arena, NULL));
    return credentials.token.issuer.url ? url_host(arena, credentials.token.issuer.url) : NULL;
}

TEST(a_metadata_service_is_chosen_only_for_the_clouds_own_endpoint_and_unless_it_is_switched_off)
{
    GUARD(arena_release) struct arena arena = {0};
    clearenv();
    assert_string_equal(aws_issuer(&arena, false), "http://169.254.169.254");
    assert_string_equal(azure_issuer(&arena, false), "169.254.169.254");
    assert_null(aws_issuer(&arena, true));
    assert_null(azure_issuer(&arena, true));
    setenv("AWS_EC2_METADATA_SERVICE_ENDPOINT_MODE", "ipv6", 1);
    assert_string_equal(aws_issuer(&arena, false), "http://[fd00:ec2::254]");
    setenv("AWS_EC2_METADATA_DISABLED", "True", 1);
    setenv("AZURE_TOKEN_CREDENTIALS", "EnvironmentCredential", 1);
    assert_null(aws_issuer(&arena, false));
    assert_null(azure_issuer(&arena, false));
}

TEST(a_containers_token_goes_only_to_its_agent)
{
    static const char *const FOREIGN[] = {"http://agent.example/", "http://127.0.0.1@agent.example/",
                                          "http://127.0.0.1.example/", "file:///etc/passwd"};
    GUARD(arena_release) struct arena arena = {0};
    clearenv();
    for (size_t i = 0; i < COUNT_OF(FOREIGN); i++) {
        setenv("AWS_CONTAINER_CREDENTIALS_FULL_URI", FOREIGN[i], 1);
        assert_string_equal(aws_issuer(&arena, true), "refused");
    }
    setenv("AWS_CONTAINER_CREDENTIALS_FULL_URI", "http://[fd00:ec2::23]:80/v1/credentials", 1);
    assert_string_equal(aws_issuer(&arena, true), "http://[fd00:ec2::23]:80/v1/credentials");
    setenv("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI", "/v2/credentials/1", 1);
    assert_string_equal(aws_issuer(&arena, true), "http://169.254.170.2/v2/credentials/1");
    setenv("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI", "@agent.example/", 1);
    assert_string_equal(aws_issuer(&arena, true), "refused");
}

TEST(a_profile_has_its_own_section_and_not_what_is_nested_in_it)
{
    GUARD(arena_release) struct arena arena = {0};
    GUARD(aws_profile_release) struct aws_profile profile = {"ci"};
    aws_profile_read(
        &profile, &arena,
        "\xef\xbb\xbf[ profile ci ] ; ours\r\n Region = eu-west-1\r\n s3 =\r\n   region = nested\r\n"
        " # output = json\r\n ca_bundle=a=b\r\n[ci]\r\nregion = other\r\n",
        true);
    assert_string_equal(aws_profile_get(&profile, "region"), "eu-west-1");
    assert_string_equal(aws_profile_get(&profile, "ca_bundle"), "a=b");
    assert_int_equal(profile.settings.count, 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(
            a_metadata_service_is_chosen_only_for_the_clouds_own_endpoint_and_unless_it_is_switched_off),
        cmocka_unit_test(a_containers_token_goes_only_to_its_agent),
        cmocka_unit_test(a_profile_has_its_own_section_and_not_what_is_nested_in_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
