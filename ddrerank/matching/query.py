"""What a parsed query matches, and the points that make up its text score."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from operator import attrgetter
from typing import Literal

from ddrerank.errors import InputError
from ddrerank.lazy import cached_property
from ddrerank.limits import MAX_REQUIRED_WORDS
from ddrerank.matching.highlighter import Highlighter
from ddrerank.matching.item_text import stems_held
from ddrerank.matching.matcher import Expansion, Matching, ParsedQuery, Term
from ddrerank.matching.matchers import MATCHERS
from ddrerank.matching.matchers.names import EXACT_NAME, NAMED, is_ambiguous, whole_name_tag
from ddrerank.matching.meaning import MeaningIndex
from ddrerank.matching.parser import MAX_TERMS, QueryParser, Synonyms, synonyms_of
from ddrerank.matching.text_score import WORDS, Meaning, Points, TextScore, coefficients_of
from ddrerank.text.conditions import (
    NOTHING,
    AnyOf,
    Condition,
    Impact,
    all_of,
    any_of,
    one_of_items,
)
from ddrerank.text.filters import Filter, parent_meets
from ddrerank.text.stop_words import STOP_WORDS
from ddrerank.text.tags import Field, item_tag
from ddrerank.types import Json

# An item is a plausible match if it has this share of the query, or the rarest word. The more words
# a query has, the less of it any item holds, so the share follows the rarest word's between these.
_PLAUSIBLE_SHARES = (0.2, 1 / 3)
# Powers of the boost `name`: for a name that the query covers wholly, and for one that has its
# words just as typed. Both are measured. The first helps questions most, the second with history.
_NAME_SHARE_POWER = _AS_TYPED_POWER = 0.5
_USUAL_IMPACT = 0.8
_LABELS = {Field.NAME: "name", Field.PARENT: "parent", Field.PARENT_NAME: "parent"}
_PROSE = {Field.SUMMARY, Field.BODY}
_MAX_EXACT_SPELLINGS = 16

# Which words an item must have: enough of them, all but the stop words, or all.
Requirement = Literal["any", "content", "all"]


class TextQuery:
    """A user's query, resolved against one build."""

    def __init__(
        self,
        parsed: ParsedQuery,
        parser: QueryParser,
        synonyms: Synonyms,
        meaning: Meaning | None,
        match: Requirement,
    ) -> None:
        self.text, self.words = parsed.text, parsed.words
        self._parsed, self._parser, self._vocabulary = parsed, parser, parser.vocabulary
        self._synonyms, self._meaning, self._match = synonyms, meaning, match
        self._scored = list(parsed.terms.values())[:MAX_TERMS]

    @classmethod
    def of(
        cls,
        text: str,
        parser: QueryParser,
        synonyms: Synonyms,
        meanings: MeaningIndex | None,
        match: Requirement = "any",
    ) -> "TextQuery":
        """With `meanings`, it also finds by meaning."""
        parsed = parser.parse(text, synonyms, MAX_REQUIRED_WORDS if match == "all" else MAX_TERMS)
        if match == "all" and (count := len(set(parsed.words))) > MAX_REQUIRED_WORDS:
            raise InputError(
                f"query has {count} words; with match='all', the limit is {MAX_REQUIRED_WORDS}."
            )
        meaning = meanings.of(parsed, parser.vocabulary) if meanings else None
        return cls(parsed, parser, synonyms, meaning, match)

    def under(self, access: Sequence[Filter]) -> "TextQuery":
        """For a user who may see only the items that meet these conditions."""
        if not access:
            return self
        parsed = self._parsed._replace(parent_visible=list(map(parent_meets, access)))
        return TextQuery(parsed, self._parser, self._synonyms, self._meaning, self._match)

    def __bool__(self) -> bool:
        return bool(self.words)

    @cached_property
    def synonyms(self) -> dict[str, list[str]]:
        """What stood in for each word that has synonyms."""
        found = {word: synonyms_of(word, self._synonyms, self._vocabulary) for word in self.words}
        return {word: list(map(" ".join, phrases)) for word, phrases in found.items() if phrases}

    @property
    def rival_name(self) -> str | None:
        """A tag that, if any visible item has it, keeps this query from naming an item outright."""
        return whole_name_tag(self.text) if is_ambiguous(self._parsed) else None

    @cached_property
    def most_matches(self) -> float:
        """About the most items that can have enough of the words, by the vocabulary's counts."""
        return sum(
            min(map(self._vocabulary.count, expansion.stems)) / count
            for terms, count in self._ways_to_match
            for term in terms
            for expansion in term.expansions
        )

    def matches(self, chosen: Sequence[str] = ()) -> Condition:
        """`chosen` are the ids of items that people chose for this query."""
        named = [p for group in self._bonuses for p in group if p.feature in (EXACT_NAME, NAMED)]
        whole = [p.condition for p in named + self._substitutes]
        related = [*map(item_tag, chosen), *(self._meaning.nearest if self._meaning else ())]
        ways = [*self._enough_words, *related] if self._match == "any" else [self._every_word()]
        return any_of(*ways, *(each for each in whole if not isinstance(each, Impact)))

    def score(
        self, boosts: Mapping[str, float], chosen: Sequence[str] = (), outright: bool = True
    ) -> TextScore:
        """The `chosen` items count as having every word. See `rival_name` for `outright`."""
        substitutes = self._substitutes + [Points(one_of_items(chosen), WORDS, 0)] * bool(chosen)
        groups: list[Sequence[Points]] = []
        for share, points, bonuses in self._points:
            groups += [[*points, *_for_share(substitutes, share)], *([each] for each in bonuses)]
        groups += [] if self._scored else [_for_share(substitutes, 1)]
        groups += (group for group in self._bonuses if outright or group[0].feature != NAMED)
        groups += [self._exact_name_by_synonyms()]
        return TextScore(list(filter(None, groups)), coefficients_of(boosts), self._meaning)

    def matching(self, item: Json, parent_name: Callable[[], str]) -> Matching:
        """How loosely an item matches the word that it matches worst.

        `parent_name` costs a request, so it is called only if that name may hold a word.
        """
        if whole_name_tag(item["name"]) == whole_name_tag(self.text):
            return Matching.EXACT
        terms = list(map(self._parsed.terms.get, self._parsed.content_words))
        stems = (stem for term in filter(None, terms) for e in term.expansions for stem in e.stems)
        may_borrow = any(self._vocabulary.occurs_in(Field.PARENT_NAME, stem) for stem in stems)
        for held in stems_held(item, self._vocabulary.stem, parent_name if may_borrow else str):
            ways = {_closest(term, held) for term in terms}
            if ways == {Matching.EXACT}:
                break
        is_unmatched = ways == {Matching.PARTIAL}
        return Matching.RELATED if is_unmatched else max(ways, key=attrgetter("looseness"))

    def highlighter(self) -> Highlighter:
        return Highlighter(self._scored, self._parser)

    def _every_word(self) -> Condition:
        words = dict.fromkeys(self.words if self._match == "all" else self._parsed.content_words)
        terms = self._parsed.terms
        is_possible = words and terms.keys() >= words.keys()
        return all_of(*(self._anywhere(terms[word]) for word in words)) if is_possible else NOTHING

    @cached_property
    def _enough_words(self) -> list[Condition]:
        return [
            AnyOf(tuple(map(self._anywhere, terms)), count)
            if count > 1
            else self._anywhere(terms[0])
            for terms, count in self._ways_to_match
        ]

    @cached_property
    def _ways_to_match(self) -> list[tuple[list[Term], int]]:
        """Each is some words, and how many of them an item must have."""
        terms = [term for term in self._scored if term.word not in STOP_WORDS] or self._scored
        if not terms:
            return []
        lowest, highest = _PLAUSIBLE_SHARES
        needed = min(max(terms[0].share, lowest), highest)
        alone = max(1, sum(term.share >= needed for term in terms))
        ways, others = [([term], 1) for term in terms[:alone]], terms[alone:]
        totals = itertools.accumulate(term.share for term in others)
        count = 1 + sum(total < needed for total in totals)
        return [*ways, (others, count)] if count <= len(others) else ways

    @cached_property
    def _bonuses(self) -> list[Sequence[Points]]:
        return [group for each in MATCHERS for group in each.bonuses(self._parsed)]

    @cached_property
    def _substitutes(self) -> list[Points]:
        return [points for each in MATCHERS for points in each.substitutes(self._parsed)]

    @cached_property
    def _points(self) -> list[tuple[float, list[Points], list[Points]]]:
        return [(t.share, [*self._word_points(t)], [*self._name_bonuses(t)]) for t in self._scored]

    def _word_points(self, term: Term) -> Iterator[Points]:
        """One for each field and strength. An item earns the best."""
        alike: dict[tuple[Field, float], list[Condition]] = defaultdict(list)
        for expansion in term.expansions:
            stems, share = expansion.stems, term.share * expansion.strength
            fields = self._vocabulary.fields_with(stems)
            for field in fields & _LABELS.keys():
                alike[field, share].append(all_of(*(field + stem for stem in stems)))
            # Impacts take a clause for each stem, and gained nothing beyond the first.
            if expansion is term.expansions[0] and len(stems) == 1:
                if Field.SUMMARY in fields:
                    yield Points(Impact(Field.SUMMARY + stems[0]), "summary", share, share)
                if Field.BODY in fields:
                    yield Points(Impact(Field.BODY + stems[0]), WORDS, 0, share)
            elif len(stems) > 1 or fields & _PROSE:
                alike[Field.ANYWHERE, share * _USUAL_IMPACT].append(_all_anywhere(expansion))
        for (field, share), conditions in sorted(alike.items()):
            value = share if field in _LABELS else 0
            guard = self._parsed.parent_visible if field is Field.PARENT_NAME else ()
            condition = all_of(any_of(*conditions), *guard)
            yield Points(condition, _LABELS.get(field, WORDS), value, share)

    def _anywhere(self, term: Term) -> Condition:
        in_parents = [
            all_of(*(Field.PARENT_NAME + stem for stem in each.stems))
            for each in term.expansions
            if Field.PARENT_NAME in self._vocabulary.fields_with(each.stems)
        ]
        borrowed = [self._parsed.borrowed(*in_parents)] if in_parents else []
        return any_of(*map(_all_anywhere, term.expansions), *borrowed)

    def _name_bonuses(self, term: Term) -> Iterator[Points]:
        best = term.expansions[0]
        if len(best.stems) == 1 and self._vocabulary.occurs_in(Field.NAME, best.stems[0]):
            power = _NAME_SHARE_POWER * best.strength * best.name_share
            yield Points(Impact(Field.NAME_SHARE + best.stems[0]), "name", power)
            if best.strength == 1 and self._vocabulary.has_spelling(term.word):
                yield Points(Field.AS_TYPED + term.word, "name", _AS_TYPED_POWER * term.share)

    def _exact_name_by_synonyms(self) -> list[Points]:
        if not self.synonyms:
            return []
        choices = [[word, *self.synonyms.get(word, ())] for word in self.words]
        names = itertools.islice(itertools.product(*choices), 1, _MAX_EXACT_SPELLINGS)
        tags = {whole_name_tag(" ".join(name)) for name in names} - {whole_name_tag(self.text)}
        return [Points(any_of(*sorted(tags)), EXACT_NAME, 1)]


def _all_anywhere(expansion: Expansion) -> Condition:
    return all_of(*(Field.ANYWHERE + stem for stem in expansion.stems))


def _for_share(substitutes: Sequence[Points], share: float) -> list[Points]:
    return [each._replace(value=each.value * share, words=share) for each in substitutes]


def _closest(term: Term | None, held: set[str]) -> Matching:
    ways = (e.matching for e in (term.expansions if term else ()) if held.issuperset(e.stems))
    return min(ways, key=attrgetter("looseness"), default=Matching.PARTIAL)
