from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from treelstm_np.viz.typed_text import locate


@pytest.mark.parametrize(
    ("typed", "words", "found"),
    [
        ("Don’t pay $5.00", "Do n't pay $ 5.00", "Do n’t pay $ 5.00"),
        ("I DIDNT go", "I did n't go", "I DID NT go"),
        ("I won't go", "I will not go", "I won't - go"),
        ("“Hi” (ok)", "`` Hi '' -LRB- ok -RRB-", "“ Hi ” ( ok )"),
        ("cafe\u0301 co\xadop", "café coop", "cafe\u0301 co\xadop"),
        ("a \x1b[31mlarge dog", "a large dog", "a large dog"),
        ("he cant", "he can not", "he can t"),
        ("the ﬁrst Straße", "the first Straße", "the ﬁrst Straße"),
        ("می\u200cخواهم بروم", "می\u200cخواهم بروم", "می\u200cخواهم بروم"),
    ],
)
def test_words_are_found_as_they_were_typed(typed, words, found):
    spans = locate(typed, words.split())
    got = [typed[slice(*spans[j])] if j in spans else "-" for j in range(len(words.split()))]
    assert got == found.split()


@given(st.text(), st.lists(st.text(max_size=4)))
def test_spans_are_in_order_whatever_the_words(typed, words):
    spans = list(locate(typed, words).values())
    assert all(0 <= start < stop <= len(typed) for start, stop in spans)
    assert all(a[1] <= b[0] for a, b in pairwise(spans))


@given(st.lists(st.text(st.characters(categories=["Lu", "Ll", "Nd", "Po"]), min_size=1)))
def test_unchanged_words_are_all_found(words):
    typed = " \n".join(words)
    assert [typed[a:b] for a, b in locate(typed, words).values()] == words
