"""Rows from any source, which remember where they came from so that errors can point at them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ddrerank.errors import InputError
from ddrerank.limits import MAX_ID_BYTES
from ddrerank.names import ANY_NULLS, DATABASE_NULLS, plain_name
from ddrerank.types import Floats

_NO_NUMBER = r"(?i)^(nan|n/?a|null|none)$"
_LARGEST_EXACT_FLOAT = 2**53
# Few spellings count as missing where a real value could be spelt so.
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

    def renamed(self, columns: Mapping[str, str]) -> "Table":
        """Give columns their plain names. `columns` maps our name for a column to the source's."""
        frame = self.frame.set_axis([plain_name(name) for name in self.frame.columns], axis=1)
        frame = frame.loc[:, frame.columns != ""]
        for name in frame.columns[frame.columns.duplicated()]:
            raise InputError(f"{self.origin} has two columns called '{name}'. Rename one.")
        theirs = {plain_name(ours): plain_name(name) for ours, name in columns.items()}
        replace(self, frame=frame).require(list(theirs.values()))
        mapped = {ours: frame[name] for ours, name in theirs.items()}
        return replace(self, frame=frame.drop(columns=list(theirs.values())).assign(**mapped))

    def require(self, columns: Sequence[str]) -> None:
        if missing := [name for name in columns if name not in self]:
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

    def numbers(self, column: str) -> Floats:
        """A column as numbers; NaN where it is empty or absent."""
        if column not in self:
            return np.full(len(self), np.nan)
        text = self.text(column).str.replace(_NO_NUMBER, "", regex=True)
        pointed = text.str.replace(r"^(\d+),(\d{1,2})$", r"\1.\2", regex=True)
        numbers = pd.to_numeric(pointed, errors="coerce").astype(float)
        self.refuse((text != "") & ~np.isfinite(numbers), column, "is not a number")
        return numbers.to_numpy()

    def refuse(self, wrong: "pd.Series[Any]", column: str, problem: str) -> None:
        """Raise for the first row where `wrong` holds, if there is one."""
        if wrong.any():
            row = wrong.index[int(wrong.fillna(False).argmax())]
            value = str(self.frame.loc[[row], column].iloc[0])
            raise InputError(f"{self.origin}, row {row}: {column} {value[:80]!r} {problem}.")


def missing_columns(origin: str, missing: Sequence[str], found: Sequence[str]) -> InputError:
    return MissingColumnError(
        f"{origin} has no column {' or '.join(map(repr, missing))} (it has: "
        f"{', '.join(found)[:300] or 'nothing'}). Add it, or name the column that holds it under "
        f"[items.columns] or [events.columns] in ddrerank.toml."
    )
