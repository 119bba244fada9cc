#include "unit.h"

#include "record/disclosure.h"

/* What becomes of a register in a crash at `fault`. */
static enum hidden fate_of(uint64_t value, uint64_t fault)
{
    GUARD(arena_release) struct arena arena = {0};
    GUARD(record_free) struct record *record = record_new();
    record->fault_address = known((int64_t)fault);
    *vector_add(&record->frames) = (struct frame){"server"};
    *vector_add(&record->registers) = (struct named_word){"rax", value};
    *vector_add(&record->registers) = (struct named_word){"rip", 0x556162630000};
    *vector_add(&record->registers) = (struct named_word){"rsp", 0x7ffc12340000};
    const struct named_word *shown = record_disclosed(&arena, record, DISCLOSE_EVIDENCE)->registers.items;
    assert_int_equal(shown->value, shown->hidden ? 0 : value);
    assert_int_equal(record->registers.items->value, value);
    return shown->hidden;
}

TEST(evidence_shows)
{
    static const uint64_t EVIDENCE[] = {0,
                                        42,
                                        -38,
                                        0xfffffffe,
                                        0x7ffc12340ff8,
                                        0x556162636465,
                                        0xdeadbeef,
                                        0x5a5a5a5a5a5a5a62,
                                        0xdead000000000122};
    for (size_t i = 0; i < COUNT_OF(EVIDENCE); i++)
        assert_int_equal(fate_of(EVIDENCE[i], 8), NOT_HIDDEN);
    assert_int_equal(fate_of(0x0040556112340000, 0x0040556112340018), NOT_HIDDEN);
}

TEST(other_data_is_hidden)
{
    static const uint64_t DATA[] = {0x8f3a11c29be07d54, 4111111111111111, 0x9be07d14, 900001, 0x7f0074657263};
    for (size_t i = 0; i < COUNT_OF(DATA); i++)
        assert_int_not_equal(fate_of(DATA[i], 8), NOT_HIDDEN);
}

TEST(no_piece_of_a_string_shows_even_as_the_bad_address)
{
    static const char TEXTS[][24] = {"correct horse\tbattery!!", "пароль-слово", "密码口令secret!",
                                     "s\0e\0c\0r\0e\0t\0-\0w\0o\0r\0d\0"};
    for (size_t i = 0; i < COUNT_OF(TEXTS); i++) {
        for (size_t start = 0; start < 12; start++) {
            uint64_t word;
            memcpy(&word, TEXTS[i] + start, sizeof word);
            assert_int_equal(fate_of(word, word), HIDDEN_TEXT);
            assert_int_equal(address_hidden(word + 16, DISCLOSE_EVIDENCE), HIDDEN_TEXT);
        }
    }
}

TEST(the_last_letters_of_a_string_in_the_red_zone_are_no_small_number)
{
    static const int64_t WORDS[] = {42, 0x656d, 0x6f732d6e6568742d};
    GUARD(arena_release) struct arena arena = {0};
    GUARD(record_free) struct record *record = record_new();
    for (size_t i = 0; i < COUNT_OF(WORDS); i++)
        vector_add(&record->red_zone)->value = known(WORDS[i]);
    const struct red_zone_word *shown = record_disclosed(&arena, record, DISCLOSE_EVIDENCE)->red_zone.items;
    assert_int_equal(shown[0].value.value, 42);
    assert_int_equal(shown[1].value.hidden, HIDDEN_TEXT);
}

TEST(text_loses_the_addresses_that_are_hidden)
{
    GUARD(arena_release) struct arena arena = {0};
    const char *text = "0x 0x18 0x7f0102030405 0x64726f7773736170";
    assert_string_equal(text_disclosed(&arena, text, DISCLOSE_ALL), text);
    assert_string_equal(text_disclosed(&arena, text, DISCLOSE_EVIDENCE), "0x 0x18 0x7f0102030405 0x…");
    assert_string_equal(text_disclosed(&arena, text, DISCLOSE_REDACTED), "0x 0x18 0x… 0x…");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(evidence_shows),
        cmocka_unit_test(other_data_is_hidden),
        cmocka_unit_test(no_piece_of_a_string_shows_even_as_the_bad_address),
        cmocka_unit_test(the_last_letters_of_a_string_in_the_red_zone_are_no_small_number),
        cmocka_unit_test(text_loses_the_addresses_that_are_hidden),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
