"""Queries made up from an item's name, for a log that has none, with the slips that people make."""

from collections.abc import Callable
from random import Random

from ddrerank.text.words import words

MADE_UP_QUERIES = (
    "The log has too few queries, so they were made up from the items' names. Real searches may "
    "do better or worse."
)

# Chosen, not measured: no public log has both real queries and a data catalog.
_WHOLE_NAME_SHARE, _SLIP_SHARE = 0.5, 0.5
_FILLERS = ("current", "monthly", "details", "info", "report", "about")
_SHORTEST_CHANGED = 4

Slip = Callable[[list[str], list[str], Random], list[str]]


def stand_in(name: str, parent: str, seed: int) -> str:
    """The whole name or one word of it, and half of the time with one slip."""
    rng, typed = Random(seed), words(name)
    if typed and rng.random() > _WHOLE_NAME_SHARE:
        typed = [rng.choice(typed)]
    return maybe_slipped(typed, parent, rng)


def maybe_slipped(typed: list[str], parent: str, rng: Random) -> str:
    if typed and rng.random() < _SLIP_SHARE:
        typed = rng.choice(_SLIPS)(typed, words(parent), rng)
    return " ".join(typed)


def _in_one_word(change: Callable[[str, int], str]) -> Slip:
    """`change` gets the word and a position after its first letter."""

    def slip(typed: list[str], _parent: list[str], rng: Random) -> list[str]:
        word = rng.choice(typed)
        if len(word) < _SHORTEST_CHANGED or not word.isalpha():
            return typed
        changed = change(word, rng.randrange(1, len(word)))
        return [changed if each == word else each for each in typed]

    return slip


_SLIPS: tuple[Slip, ...] = (
    _in_one_word(lambda word, at: word[:at] + word[at + 1 :]),  # A letter is left out,
    _in_one_word(lambda word, at: word[: at + 1] + word[at:]),  # or typed twice.
    _in_one_word(lambda word, at: word[: max(at, 3)]),  # A word is cut short.
    _in_one_word(lambda word, _: word.removesuffix("s") if word[-1] == "s" else word + "s"),
    lambda typed, _parent, _rng: ["".join(typed)],
    lambda typed, _parent, rng: rng.sample(typed, len(typed)),
    lambda typed, parent, _rng: typed + parent[-1:],
    lambda typed, _parent, rng: [*typed, rng.choice(_FILLERS)],
)
