"""Flipped bits, and the ordinary bugs that look like them."""

import pytest

import lab


@pytest.fixture(scope="module")
def crash_with(tmp_path_factory):
    folder = tmp_path_factory.mktemp("flips")
    program = lab.build("flips.c", folder / "flips")
    return lambda *words: lab.analyze(lab.dump([program, *words], folder / "-".join(map(str, words))))


@pytest.mark.parametrize("how", ["indexed", "passed"])
@pytest.mark.parametrize("element", [1, 4, 8, 32])
def test_an_index_that_wrapped_is_no_flip(crash_with, how, element):
    record = crash_with(how, element)
    assert (record["label"], record["tags"]) == ("bad-access", [])


@pytest.mark.parametrize("bit", [22, 27, 31, 32, 35, 44])
def test_a_flip_of_any_bit_is_found_by_its_twin(crash_with, bit):
    record = crash_with("twin", bit)
    assert (record["tags"], record["features"]["flipped_bit"]) == (["bit-flip"], bit)


def test_a_low_bit_without_a_twin_is_only_a_wild_pointer(crash_with):
    assert crash_with("alone", 27)["tags"] == []
