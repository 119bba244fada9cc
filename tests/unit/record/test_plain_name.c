#include "unit.h"

#include "record/plain_name.h"

TEST(arguments_and_hashes_go_and_operators_stay)
{
    static const char *const CASES[][2] = {
        {"main", "main"},
        {"std::vector<std::pair<int, int>, std::allocator<int> >::at", "std::vector::at"},
        {"f<(1>2), void (*)(a<b>)>", "f"},
        {"Key::operator<", "Key::operator<"},
        {"operator< <int>", "operator<"},
        {"operator<<int>", "operator<"},
        {"log<T>::operator<< <char>", "log::operator<<"},
        {"operator<<<char>", "operator<<"},
        {"a<b>::operator>>=", "a::operator>>="},
        {"a<b>::operator<=>", "a::operator<=>"},
        {"ptr<T>::operator->", "ptr::operator->"},
        {"less<int>::operator()<long>", "less::operator()"},
        {"map<K>::operator[]", "map::operator[]"},
        {"sort<&Key::operator<>::run", "sort::run"},
        {"cooperator<int>::run", "cooperator::run"},
        {"Box<int>::operator std::vector<int>", "Box::operator std::vector"},
        {"name[abi:cxx11]<int>", "name"},
        {"run<int>::{lambda(int)#1}::operator()", "run::{lambda(int)#1}::operator()"},
        {"main::<lambda()>::operator()", "main::<lambda()>::operator()"},
        {"app::parse::h0123456789abcdef", "app::parse"},
        {"app::h0123456789abcdef0", "app::h0123456789abcdef0"},
        {"app[3c1c0d5f2a9b7e41]::parse::<u8>", "app::parse"},
        {"<alloc::vec::Vec<T> as core::ops::Drop>::drop", "<alloc::vec::Vec as core::ops::Drop>::drop"},
        {"<<A as B<u8>>::C as D>::f", "<<A as B>::C as D>::f"},
        {"core::slice::<impl [T]>::sort_by<fn() -> u8>", "core::slice::<impl [T]>::sort_by"},
        {"app::{closure#0}<u8>", "app::{closure#0}"},
        {"cut_short<std::vector<in", "cut_short"},
    };
    GUARD(arena_release) struct arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        assert_string_equal(plain_name(&arena, CASES[i][0]), CASES[i][1]);
}

TEST(any_name_gives_one_that_is_no_longer_and_not_empty)
{
    static const char *const PIECES[] = {"<", ">",     "(", ")", "::",  "operator", " ",
                                         "-", "[abi:", "]", "a", "::h", "="};
    unsigned seed = 1;
    for (int round = 0; round < 20000; round++) {
        GUARD(arena_release) struct arena arena = {0};
        const char *name = "";
        for (int pieces = 1 + rand_r(&seed) % 8; pieces; pieces--)
            name = arena_format(&arena, "%s%s", name, PIECES[rand_r(&seed) % COUNT_OF(PIECES)]);
        GUARD(free) char *exact = must_copy(name); /* so that ASan sees a read past either end */
        assert_in_range(strlen(plain_name(&arena, exact)), 1, strlen(name));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arguments_and_hashes_go_and_operators_stay),
        cmocka_unit_test(any_name_gives_one_that_is_no_longer_and_not_empty),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
