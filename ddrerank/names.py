"""How names, hosts and user ids are compared, and how exports spell lists and missing values."""

import re
from ipaddress import ip_address
from typing import Literal

# In which user ids case is ignored: none, e-mail addresses, or all.
UserCase = Literal["exact", "email", "any"]

_EMAIL = re.compile(r"[^@\s]+@[^@\s]+")
DATABASE_NULLS = ("\\N", "NULL")
ANY_NULLS = (*DATABASE_NULLS, "null", "(null)", "None", "nan", "NaN", "NaT", "<NA>", "N/A")


def plain_name(name: object) -> str:
    """Case is ignored, and a space equals an underscore.

    >>> plain_name(" User ID")
    'user_id'
    """
    return "_".join(str(name).casefold().split())


def several(cell: object) -> list[str]:
    """The values of a cell that may be a list, or text with separators between them.

    >>> several("crm; risk"), several(["a", 7, None]), several("urn:(hive,a,PROD)"), several(None)
    (['crm', 'risk'], ['a', '7'], ['urn:(hive,a,PROD)'], [])
    """
    if not cell:
        return []
    if isinstance(cell, str):
        cell = re.split("[;|]" if "(" in cell else "[;|,]", cell)
    texts = (str(part).strip() for part in (cell if isinstance(cell, list) else [cell]))
    return [text for text in texts if text and text not in ANY_NULLS]


def folded_user(user: str, user_case: UserCase) -> str:
    """One spelling for the ids that are one user."""
    is_folded = user_case == "any" or (user_case == "email" and _EMAIL.fullmatch(user))
    return user.lower() if is_folded else user


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
