#include "unit.h"

#include "web/address.h"
#include "web/format.h"
#include "web/html.h"

#include <math.h>

TEST(text_stays_text_and_the_format_is_markup)
{
    GUARD(buffer_release) struct buffer out = {.limit = KIB};
    html(&out, "<p title=\"%s\">%s|%.2s|%d %zu 0x%lx %.1f%%</p>", "\"'<&>%s", "a\x1b\xff\xe2\x80\xa8", "ééé",
         -1, (size_t)2, 255UL, 0.25);
    assert_string_equal(
        buffer_text(&out),
        "<p title=\"&quot;&#39;&lt;&amp;&gt;%s\">a\\u001b\\xff\\u2028|éé…|-1 2 0xff 0.2%</p>");
    buffer_truncate(&out, 0);
    html(&out, "%u %lu %lld %02x %+.*f %*d %c %.*s", 4000000000U, ~0UL, -5LL, 7U, 2, 0.5, 3, 1, '<', 1, "<<");
    assert_string_equal(buffer_text(&out), "4000000000 18446744073709551615 -5 07 +0.50   1 &lt; &lt;…");
}

TEST(page_names_are_safe_and_distinct)
{
    GUARD(arena_release) struct arena arena = {0};
    const char *keys[] = {"web-1.example",
                          "WEB-1.example",
                          "../x",
                          "..\\x",
                          "a b",
                          "a?b",
                          "",
                          arena_format(&arena, "%0300d", 1),
                          arena_format(&arena, "%0300d", 2)};
    assert_string_equal(page_name(&arena, PAGE_HOST, keys[0]), "host-web-1.example.html");
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        const char *name = page_name(&arena, PAGE_HOST, keys[i]);
        assert_int_equal(strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789._-~"), strlen(name));
        assert_in_range(strlen(name), 1, 100);
        for (size_t j = 0; j < i; j++)
            assert_string_not_equal(name, page_name(&arena, PAGE_HOST, keys[j]));
    }
}

TEST(rounding_never_makes_some_into_none_or_most_into_all)
{
    GUARD(arena_release) struct arena arena = {0};
    assert_string_equal(format_share(&arena, 0.00001), "<0.1%");
    assert_string_equal(format_share(&arena, 0.034), "3.4%");
    assert_string_equal(format_share(&arena, 0.9999), ">99%");
    assert_string_equal(format_share(&arena, 1), "100%");
    assert_string_equal(format_count(&arena, 1000005), "1,000,005");
    assert_string_equal(format_real(&arena, 1234.5), "1,235");
    assert_string_equal(format_real(&arena, 0.0421), "0.042");
    assert_string_equal(format_real(&arena, INFINITY), "∞");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(text_stays_text_and_the_format_is_markup),
        cmocka_unit_test(page_names_are_safe_and_distinct),
        cmocka_unit_test(rounding_never_makes_some_into_none_or_most_into_all),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
