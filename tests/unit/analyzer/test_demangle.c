#include "unit.h"

#include "analyzer/symbols/demangle.h"

TEST(a_function_is_named_as_in_its_source)
{
    static const char *const NAMES[][2] = {
        {"parse.cold", "parse"},
        {"parse.isra.0.cold", "parse"},
        {"parse.constprop.12", "parse"},
        {"memcpy@@GLIBC_2.14", "memcpy"},
        {"__GI_raise", "raise"},
        {"_ZN5store5IndexIiE4findB5cxx11Ev.part.0", "store::Index<int>::find"},
        {"_ZN5store3maxIiEET_S1_S1_", "store::max<int>"},
        {"_ZNK5store3KeyltERKS0_", "store::Key::operator<"},
        {"_ZN6ledger7Account7balance17h0123456789abcdefE", "ledger::Account::balance"},
        {"_RNvMCs1234_6ledgerNtB2_7Account7balance", "ledger::Account::balance"},
        {"main.(*ledger).entry", "main.(*ledger).entry"},
        {"engine.part", "engine.part"},
        {"runtime.raise.abi0", "runtime.raise"},
        {"bad\xff", "bad?"},
    };
    GUARD(arena_release) struct arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(NAMES); i++)
        assert_string_equal(demangle_function(&arena, NAMES[i][0]), NAMES[i][1]);
    assert_null(demangle_function(&arena, ""));
}

TEST(a_type_is_named_from_its_type_info)
{
    GUARD(arena_release) struct arena arena = {0};
    assert_string_equal(demangle_type(&arena, "St13runtime_error"), "std::runtime_error");
    assert_string_equal(demangle_type(&arena, "PKc"), "char const*");
    assert_string_equal(demangle_type(&arena, "*N12_GLOBAL__N_14OopsE"), "(anonymous namespace)::Oops");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_function_is_named_as_in_its_source),
        cmocka_unit_test(a_type_is_named_from_its_type_info),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
