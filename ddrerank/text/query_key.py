"""When two queries count as the same, so that what was chosen for one applies to the other."""

from functools import lru_cache

from xxhash import xxh3_64_hexdigest

from ddrerank.text.stop_words import STOP_WORDS
from ddrerank.text.words import typed_words


@lru_cache(maxsize=2**16)
def query_key(query: str) -> str:
    """Ignores case, word order, stop words and a plural's s. Empty for a query without words.

    >>> query_key("List of Refunds, EU") == query_key("eu refund") != query_key("refund")
    True
    """
    typed = set(typed_words(query))
    singular = sorted({word.removesuffix("s") for word in typed - STOP_WORDS or typed})
    return xxh3_64_hexdigest(" ".join(singular).encode()) if typed else ""
