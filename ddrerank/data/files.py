"""Read a file of rows: delimited text, JSON lines, Parquet or a spreadsheet."""

import csv
import glob
import gzip
import io
import itertools
import re
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import orjson
import pandas as pd
import webencodings

from ddrerank.data.table import Table, lacking, missing_columns
from ddrerank.errors import InputError, SettingsError
from ddrerank.names import plain_name
from ddrerank.types import Json

ROWS_PER_TABLE = 500_000

_HEADER_SEARCH_ROWS = 50
_HEADER_BYTES = 2**16  # The csv module refuses a cell of twice as many.
_TOTAL = r"(?i)\s*((grand|sub) ?-?)?(totals?|sum|summe|gesamt|celkem|totaal|totale):?\s*"
_FIGURE = r"[\s\d.,%$€£()+-]*"
# Also the end-of-file mark of DOS, and the fence around a table that was pasted from Markdown.
_BLANK = r"[\s\x1a]*|```\w*\s*"
_SEPARATORS = ",;\t|"
_BLOCK_BYTES = 2**22


def find_files(pattern: str) -> list[Path]:
    """The file itself, the files in the folder, or the files that match the glob."""
    path = Path(pattern).expanduser()
    if path.is_dir():
        found = [file for file in path.rglob("[!._~]*") if _kind(file) in _READERS]
    elif path.exists():
        return [path]
    else:
        found = [Path(name) for name in glob.glob(str(path), recursive=True)]  # noqa: PTH207
    if files := sorted(file for file in found if file.is_file()):
        return files
    raise InputError(f"No file found at {pattern}. Check the path.")


def read_tables(
    path: Path, encoding: str, wanted: Sequence[str], rows: int = ROWS_PER_TABLE
) -> Iterator[Table]:
    """The file's rows, a block at a time. The header is the first row that names all `wanted`."""
    with explained(path):
        yield from _READERS.get(_kind(path), _read_delimited)(path, encoding, wanted, rows)


def read_text(path: Path, encoding: str) -> str:
    return "".join(_blocks(path, encoding))


def json_lines(path: Path, encoding: str) -> Iterator[tuple[int, Json]]:
    """Numbered objects, from one per line or from one array of them."""
    blocks = _blocks(path, encoding)
    if (start := next(blocks, "")).lstrip().startswith("["):
        records: Iterator[tuple[int, object]] = enumerate(
            orjson.loads("".join([start, *blocks])), 1
        )
    else:
        lines = enumerate(io.TextIOWrapper(_as_file(start.encode(), blocks), "utf-8"), 1)
        records = ((n, _json_line(line, n, path)) for n, line in lines if line.strip())
    for number, record in records:
        if not isinstance(record, dict):
            raise InputError(f"{path}, row {number}: write one JSON object per line.")
        yield number, record


def _blocks(path: Path, encoding: str) -> Iterator[str]:
    if webencodings.lookup(encoding) is None:
        raise SettingsError(f"Setting 'encoding': {encoding!r} is unknown. Try windows-1252.")
    with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
        blocks = iter(lambda: file.read(_BLOCK_BYTES), b"")
        yield from webencodings.iter_decode(blocks, encoding, errors="strict")[0]


def _as_file(start: bytes, blocks: Iterator[str]) -> io.BufferedReader:
    """In UTF-8, and read only as it is needed, since a query history may not fit in memory."""

    class Stream(io.RawIOBase):
        unread = io.BytesIO(start)

        def readable(self) -> bool:
            return True

        def readinto(self, buffer: Any) -> int:
            while not (count := self.unread.readinto(buffer)) and (block := next(blocks, "")):
                self.unread = io.BytesIO(block.encode())
            return count

    return io.BufferedReader(Stream())


def _json_line(line: str, number: int, path: Path) -> object:
    try:
        return orjson.loads(line)
    except orjson.JSONDecodeError as error:
        raise InputError(f"{path}, row {number} is not JSON: {error.msg}.") from None


@contextmanager
def explained(path: Path) -> Iterator[None]:
    """Turn whatever stops a file from being read into one message that names it."""
    try:
        yield
    except InputError:
        raise
    except UnicodeDecodeError as error:
        raise InputError(
            f"{path} is not in the encoding {error.encoding}. Save it as UTF-8, or set 'encoding' "
            f"(such as windows-1252) for this source in ddrerank.toml."
        ) from None
    except (OSError, EOFError, ValueError, zlib.error, csv.Error) as error:
        raise InputError(f"Cannot read {path}: {str(error).strip()}") from None


def _kind(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def _read_delimited(path: Path, encoding: str, wanted: Sequence[str], rows: int) -> Iterator[Table]:
    texts = _blocks(path, encoding)
    first = next(texts, "").encode()
    lines = first.splitlines(keepends=True)[:_HEADER_SEARCH_ROWS]
    if any(b"\0" in line for line in lines):
        raise InputError(f"{path} holds zero bytes. Remove them or, for UTF-16, set 'encoding'.")
    readings = [
        next(csv.reader([start], delimiter=mark, skipinitialspace=True), [])
        for start in (line[:_HEADER_BYTES].decode(errors="replace") for line in lines)
        for mark in _SEPARATORS
    ]
    above, separator = divmod(_header_position(readings, wanted, path), len(_SEPARATORS))
    content = _as_file(first[sum(map(len, lines[:above])) :], texts)
    header = readings[above * len(_SEPARATORS) + separator]
    # A spare column catches a cell too many, which pandas would drop or take for an index.
    blocks = pd.read_csv(
        content,
        sep=_SEPARATORS[separator],
        names=range(len(header) + 1),
        dtype="str",
        na_filter=False,
        skip_blank_lines=False,
        skipinitialspace=True,
        chunksize=rows,
    )
    for block in blocks:
        block.index += above + 1
        spare = block.iloc[:, -1].fillna("").str.strip()
        for row in block.index[spare != ""]:
            raise InputError(f"{path}, row {row} has more cells than the header. Quote its text.")
        yield _below_header(block.loc[above + 2 :].iloc[:, :-1], header, str(path))


def _read_spreadsheet(
    path: Path, encoding: str, wanted: Sequence[str], rows: int
) -> Iterator[Table]:
    from python_calamine import CalamineError

    try:
        book = pd.read_excel(
            path, sheet_name=None, header=None, dtype=object, na_filter=False, engine="calamine"
        )
    except CalamineError as error:
        raise ValueError(error) from None
    tops = {name: sheet[:_HEADER_SEARCH_ROWS].to_numpy().tolist() for name, sheet in book.items()}
    with_header = [name for name, top in tops.items() if any(_names(row, wanted) for row in top)]
    if len(with_header) > 1:
        raise InputError(f"{path} has rows on the sheets {with_header}. Save the one to use alone.")
    name = next(iter(with_header or book))
    above = _header_position(tops[name], wanted, path)
    below = book[name].set_axis(book[name].index + 1).iloc[above + 1 :]
    yield _below_header(below.astype("str"), tops[name][above], str(path))


def _read_json_lines(
    path: Path, encoding: str, wanted: Sequence[str], rows: int
) -> Iterator[Table]:
    lines = json_lines(path, encoding)
    while block := dict(itertools.islice(lines, rows)):
        yield Table(pd.DataFrame(list(block.values()), list(block), dtype=object), str(path))


def _read_parquet(path: Path, encoding: str, wanted: Sequence[str], rows: int) -> Iterator[Table]:
    from pyarrow import parquet

    with parquet.ParquetFile(path) as file:
        for number, batch in enumerate(file.iter_batches(rows)):
            frame = batch.to_pandas(integer_object_nulls=True, ignore_metadata=True)
            frame.index += number * rows + 1
            yield Table(frame.filter(regex=r"^(?!__index_level_)"), str(path))


def _names(cells: Sequence[object], wanted: Sequence[str]) -> bool:
    return not lacking(wanted, set(map(plain_name, cells)))


def _header_position(rows: Sequence[Sequence[object]], wanted: Sequence[str], path: Path) -> int:
    for position, cells in enumerate(rows):
        if _names(cells, wanted):
            return position
    names = [[plain_name(cell) for cell in cells] for cells in rows]
    nearest = min(names, key=lambda row: (len(lacking(wanted, row)), -len(row)), default=[])
    raise missing_columns(str(path), lacking(wanted, nearest), nearest)


def _below_header(rows: pd.DataFrame, header: Sequence[object], origin: str) -> Table:
    """Drop empty rows, totals, and the header again where files were joined."""
    rows = rows.fillna("")
    empty = repeated = pd.Series(True, rows.index)
    for (_, cells), name in zip(rows.items(), header, strict=True):
        is_blank = cells[empty].str.fullmatch(_BLANK)
        empty = empty & is_blank.reindex(rows.index, fill_value=False)
        repeated = repeated & (cells == str(name))
    names = [re.sub(r"^Unnamed: \d+$", "", str(name)) for name in header]
    rows = rows[~(empty | repeated)]
    return Table(rows.drop(_totals(rows)).set_axis(names, axis=1), origin)


def _totals(rows: pd.DataFrame) -> "pd.Index[int]":
    """Rows that hold nothing but a word for a total, in one of the first two cells, and figures."""
    labels = [
        cells[cells.str.len() <= 20].str.fullmatch(_TOTAL) for _, cells in rows.iloc[:, :2].items()
    ]
    suspects = rows.loc[sorted({row for label in labels for row in label.index[label]})]
    others = sum(~cells.str.fullmatch(_FIGURE) for _, cells in suspects.items())
    # An item may well be called `totals`, but then its id comes first.
    is_first = suspects.iloc[:, 0].str.fullmatch(f"{_TOTAL}|\\s*")
    return suspects.index[(others == 1) & is_first]


_READERS: dict[str, Callable[[Path, str, Sequence[str], int], Iterator[Table]]] = {
    **dict.fromkeys((".csv", ".tsv"), _read_delimited),
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), _read_json_lines),
    **dict.fromkeys((".parquet", ".pq"), _read_parquet),
    **dict.fromkeys((".xlsx", ".xls", ".ods"), _read_spreadsheet),
}
