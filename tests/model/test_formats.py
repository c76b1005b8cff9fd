import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from adaline import Design, Precision, Q
from adaline.errors import InputError
from adaline.formats import parse_step, rounded_step, step_text

formats = st.builds(Q, st.integers(1, 20), st.integers(1, 20))


def test_the_sign_counts_among_the_integer_bits():
    q = Q.parse(" q1.15 ")
    assert (str(q), q.bits, q.min_word, q.max_word, q.lsb) == ("Q1.15", 16, -32768, 32767, 2**-15)


@pytest.mark.parametrize("text", ["", "16", "Q1", "Q1,15", "Q-1.15", "Q0.16", "Q1.0", "Q30.30"])
def test_nonsense_formats_are_refused(text):
    with pytest.raises(InputError):
        Q.parse(text)


def test_data_enters_as_through_an_adc():
    values = [0.125, 0.375, -0.125, -0.375, 0.13, 1.9, 1e300, -np.inf]
    assert Q(2, 2).to_words(values).tolist() == [0, 2, 0, -2, 1, 7, 7, -8]
    assert Q.parse("bipolar").to_words([-1, 0, 1e-9]).tolist() == [-1, -1, 1]


@given(formats, formats, st.integers(1, 5000))
def test_derived_formats_hold_the_worst_case(a, b, terms):
    assert a.min_word * b.min_word <= (a * b).max_word
    assert a.max_word * a.lsb - b.min_word * b.lsb <= (a + b).max_word * (a + b).lsb
    assert terms * a.min_word >= a.sum_of(terms).min_word


def test_steps():
    assert {parse_step(text) for text in ("0.03125", "2^-5", "2**-5", "2^(-5)")} == {2**-5}
    assert (step_text(2**-5), step_text(0.05)) == ("2^-5", "0.05")
    assert rounded_step(0.05) == 205 / 4096


def test_intermediates_past_64_bits_are_refused_with_a_cure_that_works():
    def design(input_bits):
        return Design(taps=256, bias=False, precision=Precision(Q(1, input_bits - 1)))

    with pytest.raises(InputError, match=r"weighted sum needs 67 bits.*take 3 from the input bits"):
        design(41)
    assert design(38).fixed.input.bits == 38
