"""Which of a query's words an item lacks, or the whole catalog does."""

from ddrerank.features.items import ItemRecord
from ddrerank.matching.matcher import ParsedQuery
from ddrerank.online.served import Served
from ddrerank.text.tags import Field


def words_lacked(served: Served, query: str, item: ItemRecord) -> list[str]:
    """Those that it has in no form: not by a synonym, nor with a slip or another ending."""
    parsed, tags = _parsed(served, query), set(item.tags.text.split(" "))

    def has(stem: str) -> bool:
        return Field.ANYWHERE + stem in tags or Field.PARENT_NAME + stem in tags

    def has_word(word: str) -> bool:
        expansions = parsed.terms[word].expansions if word in parsed.terms else ()
        return any(all(map(has, each.stems)) for each in expansions)

    return [word for word in dict.fromkeys(parsed.content_words) if not has_word(word)]


def unknown_words(served: Served, query: str) -> list[str]:
    """Those that no item has in any form."""
    parsed = _parsed(served, query)
    return [word for word in dict.fromkeys(parsed.content_words) if word not in parsed.terms]


def _parsed(served: Served, query: str) -> ParsedQuery:
    return served.tables.parser().parse(query, served.tuning.phrases)
