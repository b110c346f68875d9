"""When two values of a column are the same, for filters and house rules."""

import re
import unicodedata

ID_COLUMNS = ("item_id", "parent_id")

_WHOLE_NUMBER = re.compile(r"(-?\d+)\.0*")
_BOOLEANS = {"True": "true", "TRUE": "true", "False": "false", "FALSE": "false"}
_INVISIBLE = re.compile("[\u00ad\u200b-\u200f\u2060\ufeff]")


def spelling(value: object) -> str:
    """One spelling for what a text file cannot tell apart, since it has no types.

    >>> {spelling(value) for value in (3, 3.0, "3", "3.0", " 3 ")}, spelling("007")
    ({'3'}, '007')
    """
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    text = unicodedata.normalize("NFC", str(value).strip())
    whole = _WHOLE_NUMBER.fullmatch(text)
    return whole[1] if whole else _BOOLEANS.get(text, text)


def exact_spelling(column: str, value: object) -> str:
    """Ids are text, and are compared exactly as they are."""
    is_id = isinstance(value, str) and column in ID_COLUMNS
    return str(value) if is_id else spelling(value)


def loose_spelling(value: object) -> str:
    """Also ignores case, spacing, the width of letters, and brackets or quotes around it all.

    >>> loose_spelling("Top\u00a0 Ｓecret"), loose_spelling("['PII']")
    ('top secret', 'pii')
    """
    text = spelling(value)
    if not text.isascii():
        text = unicodedata.normalize("NFKC", _INVISIBLE.sub("", text).casefold())
    return spelling(" ".join(text.casefold().split()).strip("[]{}'\""))
