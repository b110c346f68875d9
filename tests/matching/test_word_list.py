"""The quick look-ups miss no word that a comparison with every word would find."""

from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import OSA, LCSseq

from ddrerank.text.word_list import WordList

# `1` and `q` share a bit, as do `a` and `С`. `𠮷` takes four bytes.
WORD = st.text("abcq1С𠮷", min_size=1, max_size=6)
WORDS = st.sets(WORD, max_size=40).map(sorted)


@given(WORDS, WORD)
def test_containing(words, part):
    wanted = [word for word in words if word.rfind(part) > 0]
    assert WordList(words).containing(part) == wanted


@given(WORDS, WORD, st.integers(1, 2))
def test_every_typo_is_a_candidate(words, typed, edits):
    near = {word for word in words if OSA.distance(word, typed) <= edits}
    assert near <= set(WordList(words).typo_candidates(typed, edits))
    starting_alike = {word for word in near if word[0] == typed[0]}
    assert near & set(WordList(words).typo_candidates(typed, edits, typed[0])) == starting_alike


@given(WORDS, WORD)
def test_every_contraction_is_a_candidate(words, typed):
    wanted = {
        word
        for word in words
        if word[0] == typed[0] and LCSseq.similarity(word, typed) == min(len(word), len(typed))
    }
    assert wanted <= set(WordList(words).contraction_candidates(typed))
