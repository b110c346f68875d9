"""Say in plain words what pydantic found wrong with a value."""

from collections.abc import Mapping
from typing import Any

_NUMBER, _WHOLE, _OBJECT = "give a number", "give a whole number", "give names with their values"
_PLAIN = {
    "missing": "this is required",
    "extra_forbidden": "this is not a known name",
    "greater_than": "give a number above {gt}",
    "greater_than_equal": "give a number of at least {ge}",
    "less_than": "give a number below {lt}",
    "less_than_equal": "give a number of at most {le}",
    "string_type": "give text",
    "string_too_short": "this must not be empty",
    "string_too_long": "use at most {max_length} characters",
    "too_short": "give at least {min_length}",
    "too_long": "give at most {max_length}",
    "list_type": "give a list",
    "literal_error": "use {expected}",
    "json_invalid": "this is not valid JSON",
    "value_error": "{error}",
    **dict.fromkeys(("bool_type", "bool_parsing"), "use true or false"),
    **dict.fromkeys(("float_type", "float_parsing", "finite_number"), _NUMBER),
    **dict.fromkeys(("int_type", "int_parsing", "int_from_float"), _WHOLE),
    **dict.fromkeys(("dict_type", "model_type", "model_attributes_type"), _OBJECT),
}


def plain_problem(problem: Mapping[str, Any]) -> str:
    """For one of a ValidationError's `errors()`. It never quotes the value, which may be secret.

    >>> plain_problem({"type": "less_than_equal", "ctx": {"le": 100.0}, "msg": "Input should..."})
    'give a number of at most 100'
    """
    if problem["type"] not in _PLAIN:
        return str(problem["msg"])
    limits = problem.get("ctx", {}).items()
    spelt = {name: plain_number(x) if isinstance(x, float) else x for name, x in limits}
    return _PLAIN[problem["type"]].format_map(spelt)


def plain_number(value: float) -> str:
    """
    >>> plain_number(1e-5), plain_number(1000.0)
    ('0.00001', '1,000')
    """
    return f"{value:,f}".rstrip("0").rstrip(".")
