"""Rows from any source, which remember where they came from so that errors can point at them."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ddrerank.errors import InputError
from ddrerank.limits import MAX_ID_BYTES
from ddrerank.names import ANY_NULLS, DATABASE_NULLS, plain_name
from ddrerank.types import Floats

_NO_NUMBER = r"(?i)^(nan|n/?a|null|none)$"
_GROUPED = "[1-9][0-9]{0,2}((,[0-9]{3})+|([.][0-9]{3})+|([ '\u00a0\u202f][0-9]{3})+)"
_LARGEST_EXACT_FLOAT = 2**53
_MOST_USES = 10**12
_PLACEHOLDER = re.compile(r"\{([^{}]+)\}")
_LIKE_A_NAME = re.compile(r"[^'\"=*]{1,60}")
# What counts as an empty cell, by column. A user could be called `None`, but a session could not.
_NULLS = {
    **dict.fromkeys(("event_id", "session_id", "created_at", "column"), ANY_NULLS),
    **dict.fromkeys(("user_id", "parent_id", "action", "query", "description"), DATABASE_NULLS),
}


class MissingColumnError(InputError):
    pass


@dataclass(frozen=True)
class Table:
    """The frame's index holds the row numbers that a person would see in `origin`."""

    frame: pd.DataFrame
    origin: str

    @classmethod
    def of(cls, frame: pd.DataFrame, origin: str) -> "Table":
        return cls(frame.set_axis(pd.RangeIndex(1, len(frame) + 1)), origin)

    def __len__(self) -> int:
        return len(self.frame)

    def __contains__(self, column: str) -> bool:
        return column in self.frame

    def renamed(self, columns: Mapping[str, str | list[str]]) -> "Table":
        """Give columns their plain names. `columns` is the setting of that name."""
        frame = self.frame.set_axis([plain_name(name) for name in self.frame.columns], axis=1)
        frame = frame.loc[:, frame.columns != ""]
        for name in frame.columns[frame.columns.duplicated()]:
            raise InputError(f"{self.origin} has two columns called '{name}'. Rename one.")
        plain = replace(self, frame=frame)
        plain.require([name for theirs in columns.values() for name in source_columns(theirs)])
        mapped = {plain_name(ours): plain._made_from(theirs) for ours, theirs in columns.items()}
        moved = [plain_name(theirs) for theirs in columns.values() if _is_one_column(theirs)]
        return replace(self, frame=frame.drop(columns=moved).assign(**mapped))

    def under_usual_names(self, usual: Mapping[str, Sequence[str]]) -> "Table":
        """Where a column of ours is absent, take the first that has one of its usual names."""
        found = {ours: [n for n in names if n in self] for ours, names in usual.items()}
        return self.renamed({ours: n[0] for ours, n in found.items() if n and ours not in self})

    def require(self, columns: Sequence[str]) -> None:
        if missing := lacking(columns, list(self.frame.columns)):
            raise missing_columns(self.origin, missing, list(self.frame.columns))

    def text(self, column: str) -> "pd.Series[str]":
        """A column as strings without outer spaces; "" where it is empty or absent."""
        if column not in self:
            return pd.Series("", self.frame.index, dtype="str")
        values = self.frame[column]
        if pd.api.types.is_float_dtype(values) and (values.dropna() % 1 == 0).all():
            # One missing value is enough to make pandas hold whole numbers as floats.
            self.refuse(
                values.abs() > _LARGEST_EXACT_FLOAT, column, "lost digits; store it as text"
            )
            values = values.astype("Int64")
        try:
            text = values.astype("str").fillna("").str.strip()
        except UnicodeEncodeError:
            raise InputError(f"{self.origin}: {column} holds text that is not Unicode.") from None
        return text.mask(text.isin(_NULLS.get(column, DATABASE_NULLS[:1])), "")

    def ids(self, column: str) -> "pd.Series[str]":
        ids = self.text(column)
        # In a file that pandas wrote, one blank is enough to turn 3 into 3.0.
        if (
            ids.str.endswith(".0").any()
            and ids.str.fullmatch(r"(\d+\.0)?").all()
            and "" in ids.array
        ):
            ids = ids.str.removesuffix(".0")
        suspects = ids[ids.str.len() > MAX_ID_BYTES // 4]
        sizes = suspects.map(lambda text: len(text.encode())).astype(int)
        self.refuse(sizes > MAX_ID_BYTES, column, f"is longer than {MAX_ID_BYTES} bytes")
        return ids

    def numbers(self, column: str, *, whole: bool = False) -> Floats:
        """A column as numbers; NaN where it is empty or absent.

        Where numbers are expected to be `whole`, 1,200 and 1.200 are both twelve hundred.
        """
        if column not in self:
            return np.full(len(self), np.nan)
        text = self.text(column).str.replace(_NO_NUMBER, "", regex=True)
        if whole:
            text = self._without_thousands_marks(text, column)
        pointed = text.str.replace(r"^(\d+),(\d{1,2})$", r"\1.\2", regex=True)
        numbers = pd.to_numeric(pointed, errors="coerce").astype(float)
        self.refuse((text != "") & ~np.isfinite(numbers), column, "is not a number")
        return numbers.to_numpy()

    def counts(self) -> Floats:
        """How many uses each row stands for."""
        counts = np.nan_to_num(self.numbers("count", whole=True), nan=1)
        wrong = pd.Series((counts < 0) | (counts > _MOST_USES), self.frame.index)
        self.refuse(wrong, "count", f"is not from 0 to {_MOST_USES:,}")
        return counts

    def refuse(self, wrong: "pd.Series[Any]", column: str, problem: str) -> None:
        """Raise for the first row where `wrong` holds, if there is one."""
        if wrong.any():
            row = wrong.index[int(wrong.fillna(False).argmax())]
            value = str(self.frame.loc[[row], column].iloc[0])
            # A statement that has slipped into this column may hold secrets.
            shown = "" if "statement" in self else f" {value[:80]!r}"
            raise InputError(f"{self.origin}, row {row}: {column}{shown} {problem}.")

    def _without_thousands_marks(self, text: "pd.Series[str]", column: str) -> "pd.Series[str]":
        is_grouped = text.str.fullmatch(_GROUPED)
        if not is_grouped.any():
            return text
        others = text[~is_grouped & (text != "")]
        # Only plain whole numbers in the other rows show that the mark is no decimal point.
        if others.empty or others.str.contains("[.,]").any():
            problem = "could have decimals or thousands. Write whole numbers, without marks"
            self.refuse(is_grouped & text.str.fullmatch(r"\d+[.,]\d+"), column, problem)
        return text.mask(is_grouped, text.str.replace(r"\D", "", regex=True))

    def _made_from(self, theirs: str | list[str]) -> "pd.Series[Any]":
        if _is_one_column(theirs):
            return self.frame[plain_name(theirs)]
        made = self.text("")
        if isinstance(theirs, list):
            for part in map(self.text, source_columns(theirs)):
                made = (made + "." + part).where((made != "") & (part != ""), made + part)
            return made
        for position, piece in enumerate(_PLACEHOLDER.split(theirs)):
            made = made + (self.text(plain_name(piece)) if position % 2 else piece)
        return made


def source_columns(theirs: str | list[str]) -> list[str]:
    """The source's columns that an entry of the setting `columns` reads."""
    return list(map(plain_name, as_spelt(theirs)))


def as_spelt(theirs: str | list[str]) -> list[str]:
    return theirs if isinstance(theirs, list) else _PLACEHOLDER.findall(theirs) or [theirs]


def lacking(wanted: Sequence[str], found: Collection[str]) -> list[str]:
    """The wanted columns that are not found. One may have several names, with `|` between."""
    names = (each.split("|") for each in wanted)
    return [first for first, *others in names if not any(n in found for n in (first, *others))]


def _is_one_column(theirs: str | list[str]) -> bool:
    return isinstance(theirs, str) and not _PLACEHOLDER.search(theirs)


def missing_columns(origin: str, missing: Sequence[str], found: Sequence[str]) -> InputError:
    found = [name for name in found if _LIKE_A_NAME.fullmatch(name)]  # A data row may hold secrets.
    return MissingColumnError(
        f"{origin} has no column {' or '.join(map(repr, missing))} (it has: "
        f"{', '.join(found)[:300] or 'nothing'}). Add it, or name the column that holds it in the "
        f"source's `columns` in ddrerank.toml, such as [items.columns]."
    )
