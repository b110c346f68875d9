"""Read a cell that holds a list, as JSON, Python, NumPy, Spark or PostgreSQL print one."""

import ast
import re
from contextlib import suppress
from typing import Any

import orjson

LIST_START = r"[\[{(]|array\("

_NUMPY = re.compile(r"array\((\[.*\])(?:,\s*dtype=[^)]*)?\)", re.DOTALL)
_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_NUMBER = r"-?\d+\.?\d*(?:e[-+]?\d+)?"
_MISSING = r"None|null|NULL|nan|NaN|<NA>"
# NumPy puts only spaces between its values. Where values have no quotes, only commas part them.
_LITERAL = re.compile(rf"\s*({_QUOTED}|{_NUMBER}|{_MISSING})(?:\s*,\s*|\s+|$)", re.DOTALL)
_BARE = re.compile(rf"""\s*({_QUOTED}|[^,;|'"\[\]{{}}]+?)\s*(?:,|$)""", re.DOTALL)
_OPENED_LIST = re.compile(r"""(array\()?[\[{(]\s*['"]|\[\s*[\[{]|\{\{.*\},\s*\{|\[[^\]]*,[^\]]*$""")
_MAPPING = re.compile(rf"\{{\s*(?:{_QUOTED})\s*:", re.DOTALL)
_ENCLOSED = re.compile(r"\[[^\[\]]*\]|\{[^{}]*\}")


class UnreadableListError(ValueError):
    pass


def listed(text: str) -> Any:
    """The list that the text spells, or the text itself if it does not look like one.

    >>> [listed(text) for text in ("['a' 'b']", '{a,"b c"}', "[1, None]", "[dbo].[Orders]")]
    [['a', 'b'], ['a', 'b c'], [1], '[dbo].[Orders]']
    """
    if _MAPPING.match(text) or not (_OPENED_LIST.match(text) or _ENCLOSED.fullmatch(text)):
        return text
    spelt = numpy[1] if (numpy := _NUMPY.fullmatch(text)) else text
    if spelt[0] + spelt[-1] in ("[]", "{}", "()"):
        for read in (_from_json, _from_literals, _from_bare_words, _from_nested):
            with suppress(ValueError, SyntaxError):
                return [value for value in read(spelt) if value is not None]
    raise UnreadableListError(text)


def _from_json(text: str) -> list[Any]:
    # Most lists that Python printed differ only in their quotes, and this parser is far quicker.
    has_plain_quotes = '"' not in text and "\\" not in text
    return list(orjson.loads(text.replace("'", '"') if has_plain_quotes else text))


def _from_literals(text: str) -> list[Any]:
    return list(map(_value, _split(_LITERAL, text[1:-1].strip())))


def _from_bare_words(text: str) -> list[Any]:
    parts = _split(_BARE, text[1:-1].strip())
    # `[a b]` may be one value or two, and `...` stands for values that were left out.
    if "..." in parts or (len(parts) == 1 and len(parts[0].split()) > 1):
        raise ValueError
    return [_value(part) if re.fullmatch(f"{_QUOTED}|{_MISSING}", part) else part for part in parts]


def _from_nested(text: str) -> list[Any]:
    # Python would join adjacent strings into one.
    if not re.match(r"\[\s*[\[{]", text) or re.search(r"""['"]\s+['"]""", text):
        raise ValueError
    return list(ast.literal_eval(text))


def _split(part: re.Pattern[str], text: str) -> list[str]:
    found, position = [], 0
    while position < len(text):
        if not (match := part.match(text, position)):
            raise ValueError
        found.append(match[1])
        position = match.end()
    return found


def _value(literal: str) -> Any:
    return None if re.fullmatch(_MISSING, literal) else ast.literal_eval(literal)
