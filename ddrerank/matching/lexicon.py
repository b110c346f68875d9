"""The words that a build meets in its items, and their stems."""

from collections.abc import Callable, Collection
from functools import lru_cache
from typing import NamedTuple

from ddrerank.text.stop_words import STOP_WORDS
from ddrerank.text.words import camel_case_words, is_unspaced, spellings, tokens

_CACHED_TOKENS = 2**18


class Token(NamedTuple):
    words: list[str]  # Every word by which the token can be found.
    stems: tuple[str, ...]  # The stems of those words, without repeats.
    in_order: tuple[str, ...]  # The stems of its camel-case words, without stop words.


class NewWords(NamedTuple):
    stems: dict[str, str]  # By word.
    added: set[str]  # Stems that belong to no word, such as a name's initials.


class Lexicon:
    def __init__(self, stem: Callable[[str], str]) -> None:
        self._stem = stem
        self._stems: dict[str, str] = {}
        self._new = NewWords({}, set())
        self.token = lru_cache(_CACHED_TOKENS)(self._read_token)

    def stem(self, word: str) -> str:
        if word not in self._stems:
            self._stems[word] = self._new.stems[word] = self._stem(word)
        return self._stems[word]

    def stems(self, text: str) -> set[str]:
        return {stem for token in tokens(text) for stem in self.token(token).stems}

    def add_stems(self, stems: Collection[str]) -> None:
        self._new.added.update(stems)

    def new_words(self) -> NewWords:
        """Those that were met for the first time since the last call."""
        found, self._new = self._new, NewWords({}, set())
        return found

    def _read_token(self, token: str) -> Token:
        spelt = spellings(token)
        in_order = [w for w in camel_case_words(token) if not (w in STOP_WORDS or is_unspaced(w))]
        stems = tuple(dict.fromkeys(map(self.stem, spelt)))
        return Token(spelt, stems, tuple(map(self.stem, in_order)))
