#include "unit.h"

#include "rules/engine/assertion.h"
#include "rules/engine/source_name.h"

TEST(a_function_has_one_name_under_every_compiler)
{
    static const char *const CASES[][2] = {
        {"a::evict()::{lambda()#2}::operator()", "a::evict"},
        {"a::evict(std::map<int, b::c> const&) const::$_3::operator()", "a::evict"},
        {"(anonymous namespace)::A::evict::{lambda}::operator()<int>", "(anonymous namespace)::A::evict"},
        {"f<int>(void (*)(a::b))::{lambda(auto:1)#1}::operator()<long>() const::{lambda()#1}::_FUN", "f"},
        {"A::operator()(int)::{lambda()#1}::operator()", "A::operator()"},
        {"A::operator<(A const&)::{lambda()#1}::operator()", "A::operator<"},
        {"f(int)::Local::run", "f::Local::run"},
        {"A::operator std::string", "A::operator std::string"},
        {"A::operator new[]", "A::operator new[]"},
        {"{lambda()#1}::operator()", "{lambda}"},
        {"non-virtual thunk to A::f", "A::f"},
        {"std::__1::vector<int>::__throw_out_of_range", "std::vector::__throw_out_of_range"},
        {"std::__cxx11::basic_string<char>::at", "std::basic_string::at"},
        {"absl::lts_20240116::Cord::size", "absl::Cord::size"},
        {"api::v2::get", "api::v2::get"},
        {"app::run::{{closure}}::h0123456789abcdef", "app::run"},
        {"main.(*Store).load.func2.1", "main.(*Store).load"},
        {"main.func1", "main.func1"},
        {"solve._omp_fn.0", "solve"},
    };
    GUARD(arena_release) struct arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        assert_string_equal(source_name(&arena, CASES[i][0]), CASES[i][1]);
}

TEST(a_condition_is_told_from_the_values_and_remarks_after_it)
{
    static const char *const CASES[][2] = {
        {"shop: a.cc:12: void f(int): Assertion `size % 8 == 0' failed.", "size % 8 == 0"},
        {"Assertion failed: p && *p (a.c: f: 12)", "p && *p"},
        {"Check failed: a + 1 == b (4 vs. 7) quota", "a + 1 == b"},
        {"Check failed: n < 2 shard 3 is bad", "n < 2"},
        {"Check failed: it != map.end() -17 is unknown", "it != map.end()"},
        {"Check failed: open(\"a b)\", 'x') : errno 2", "open(\"a b)\", 'x')"},
        {"Check failed: a ? b : c 17", "a ? b : c"},
        {"Check failed: ok. Row 17", "ok"},
        {"Check failed: i++ 17", "i++"},
        {"Check failed: x.get<int>() 17", "x.get<int>()"},
        {"Check failed: is_pod<T> 17", "is_pod<T>"},
        {"RAW: Check n < 2 failed: too many", "n < 2"},
        {"Check failed: a Assertion `b' failed", "a"},
        {"free(): invalid pointer", ""},
    };
    GUARD(arena_release) struct arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        assert_string_equal(assertion_in(&arena, CASES[i][0]).condition ?: "", CASES[i][1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_function_has_one_name_under_every_compiler),
        cmocka_unit_test(a_condition_is_told_from_the_values_and_remarks_after_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
