"""Resolve each word of a query to the catalog's words that may stand in for it."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache

from ddrerank.matching.matcher import LIKELY, POSSIBLE, Expansion, Matching, ParsedQuery, Term
from ddrerank.matching.matchers import MATCHERS
from ddrerank.matching.matchers.compounds import split_compound
from ddrerank.text.stop_words import STOP_WORDS
from ddrerank.text.tags import Field
from ddrerank.text.vocabulary import Vocabulary
from ddrerank.text.words import is_unspaced, spellings, tokens, typed_words

Synonyms = Mapping[str, Sequence[tuple[str, ...]]]

# These keep a request quick, and inside the engines' limit of 1,024 clauses.
MAX_TERMS = 32
_MAX_EXPANSIONS = 64
_LONG_QUERY_TERMS, _MAX_EXPANSIONS_IF_LONG = 8, 4
_MAX_STEMS_IN_PHRASES = 48

_MOST_WORDS_TOGETHER = 5
_SYNONYM_STRENGTH = 0.97  # The word as typed ranks a little higher.
# A word that the catalog has is less likely to stand for another.
_WHEN_KNOWN = {LIKELY: POSSIBLE, POSSIBLE: 0.42}
_STOP_WORD_WEIGHT = 0.1
_REPEAT_WEIGHT = 0.5
_SHORTEST_HEAD, _SHORTEST_TAIL = 4, 3
_CACHED_WORDS, _CACHED_RUNS = 10_000, 30_000


class QueryParser:
    """For one build's vocabulary. No character of a query is syntax."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        self._expansions = lru_cache(_CACHED_WORDS)(self._expand)
        self._parts = lru_cache(_CACHED_WORDS)(self._split)
        self.words_by_stem = lru_cache(_CACHED_RUNS)(self._words_by_stem)

    def parse(self, text: str, synonyms: Synonyms, most_terms: int = MAX_TERMS) -> ParsedQuery:
        typed = typed_words(text)
        words = [
            part for word in typed for part in ((word,) if word in synonyms else self._parts(word))
        ]
        found: dict[str, list[Expansion]] = {}
        for position, word in enumerate(words, 1):
            found[word] = [*self._expansions(word, position == len(words))]
        for word, expansion in (*self._synonyms(words, synonyms), *self._together(words)):
            if self._is_usable(expansion):
                found[word] = self._best([expansion, *found[word]])
        repeats = Counter(words)
        holders = {word: self._holders(found[word]) for word in found if found[word]}
        weights = {word: self._weight(word, holders[word], repeats[word]) for word in holders}
        # Beside nonsense, stop words alone must find nothing.
        if STOP_WORDS.issuperset(weights) and not STOP_WORDS.issuperset(words):
            weights = {}
        kept = sorted(weights, key=lambda word: -weights[word])[:most_terms]
        total = sum(weights[word] for word in kept)
        terms = (Term(word, weights[word] / total, found[word], holders[word]) for word in kept)
        most = _MAX_EXPANSIONS_IF_LONG if len(kept) > _LONG_QUERY_TERMS else _MAX_EXPANSIONS
        return ParsedQuery(text, words, {term.word: term for term in _trimmed(terms, most)})

    def _expand(self, word: str, is_last: bool) -> list[Expansion]:
        vocabulary = self.vocabulary
        offered = [e for matcher in MATCHERS for e in matcher.expand(word, is_last, vocabulary)]
        if word in STOP_WORDS:  # Unless it is the start of a longer word, it is only itself.
            allowed = Matching.PREFIX if is_last else None
            offered = [e for e in offered if e.strength == 1 or e.matching is allowed]
        if vocabulary.knows(word):
            offered = [e._replace(strength=_WHEN_KNOWN.get(e.strength, 1)) for e in offered]
        return self._best(filter(self._is_usable, offered))

    def _split(self, word: str) -> tuple[str, ...]:
        """The words that were run together, unless this may well be one word."""
        if is_unspaced(word) or self._may_be_one_word(word):
            return (word,)
        return split_compound(word, self.vocabulary) or self._head_and_tail(word) or (word,)

    def _words_by_stem(self, run: str) -> dict[str, list[str]]:
        """The words by which a run of letters in an item's text is found."""
        found: dict[str, list[str]] = {}
        for word in dict.fromkeys(word for token in tokens(run) for word in spellings(token)):
            found.setdefault(self.vocabulary.stem(word), []).append(word)
        return found

    def _may_be_one_word(self, word: str) -> bool:
        if self.vocabulary.chance(word):
            return True
        return any(len(e.stems) == 1 and e.strength >= LIKELY for e in self._expansions(word, True))

    def _head_and_tail(self, word: str) -> tuple[str, ...]:
        """A word of the catalog, and then one that is half typed or misspelt."""
        for cut in range(len(word) - _SHORTEST_TAIL, _SHORTEST_HEAD - 1, -1):
            head, tail = word[:cut], word[cut:]
            if self.vocabulary.has_spelling(head) and self._may_be_one_word(tail):
                return head, tail
        return ()

    def _synonyms(self, words: Sequence[str], synonyms: Synonyms) -> list[tuple[str, Expansion]]:
        stem = self.vocabulary.stem
        return [
            (word, Expansion(tuple(map(stem, phrase)), _SYNONYM_STRENGTH, Matching.EXACT))
            for word in dict.fromkeys(words)
            for phrase in synonyms_of(word, synonyms, self.vocabulary)
        ]

    def _together(self, words: Sequence[str]) -> list[tuple[str, Expansion]]:
        runs = {
            tuple(words[start : start + length])
            for length in range(2, _MOST_WORDS_TOGETHER + 1)
            for start in range(len(words) - length + 1)
        }
        return [
            (word, expansion)
            for run in sorted(runs)
            for matcher in MATCHERS
            if (expansion := matcher.expand_together(run, self.vocabulary))
            for word in run
        ]

    def _is_usable(self, expansion: Expansion) -> bool:
        is_stray = expansion.strength < 1 and STOP_WORDS.issuperset(expansion.stems)
        return not is_stray and all(map(self.vocabulary.count, expansion.stems))

    def _best(self, expansions: Iterable[Expansion]) -> list[Expansion]:
        """Without repeats. Of equally strong ones, those in names come first, then common ones."""
        vocabulary, kept = self.vocabulary, dict[tuple[str, ...], Expansion]()

        def order(each: Expansion) -> tuple[object, ...]:
            in_names = vocabulary.occurs_in(Field.NAME, each.stems[0])
            return -each.strength, not in_names, -self._count(each), each.matching.looseness

        for expansion in sorted(expansions, key=order):
            kept.setdefault(expansion.stems, expansion)
        return list(kept.values())[:_MAX_EXPANSIONS]

    def _holders(self, expansions: Sequence[Expansion]) -> int:
        return max(self._count(e) for e in expansions if e.strength == expansions[0].strength)

    def _weight(self, word: str, holders: int, repeats: int) -> float:
        weight = self.vocabulary.rarity(holders) * (1 + _REPEAT_WEIGHT * (repeats - 1))
        return weight * (_STOP_WORD_WEIGHT if word in STOP_WORDS else 1)

    def _count(self, expansion: Expansion) -> int:
        return min(map(self.vocabulary.count, expansion.stems))


def _trimmed(terms: Iterable[Term], most: int) -> Iterator[Term]:
    """Single stems share clauses, but each stem of a phrase has its own, so those are rationed."""
    ration = _MAX_STEMS_IN_PHRASES
    for term in terms:
        kept = []
        for expansion in term.expansions[:most]:
            if len(expansion.stems) > 1:
                ration -= len(expansion.stems)
            if len(expansion.stems) == 1 or ration >= 0:
                kept.append(expansion)
        first = term.expansions[0]
        yield term._replace(expansions=kept or [first._replace(stems=first.stems[:1])])


def synonyms_of(word: str, synonyms: Synonyms, vocabulary: Vocabulary) -> Sequence[tuple[str, ...]]:
    """An admin's synonym also applies to the word's plural."""
    return synonyms.get(word) or synonyms.get(vocabulary.stem(word), ())
