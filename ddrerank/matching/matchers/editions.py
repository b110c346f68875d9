"""The daily shards and the versions of one table make a group."""

from typing import NamedTuple

from xxhash import xxh3_64_hexdigest

from ddrerank.matching.matcher import ItemNames, Matcher
from ddrerank.text.table_names import edition
from ddrerank.text.tags import Field
from ddrerank.text.words import squash
from ddrerank.types import Json

_DIGITS_PER_NUMBER = 12


class Edition(NamedTuple):
    group: str
    order: str  # A later edition's sorts higher.


class Editions(Matcher):
    def tags(self, item: ItemNames) -> list[str]:
        return [Field.GROUP + _edition(item.id, item.name, item.parent_id).group]


def edition_of(item: Json) -> Edition:
    return _edition(item["item_id"], item["name"], item.get("parent_id") or "")


def _edition(item_id: str, name: str, parent_id: str) -> Edition:
    (table, numbers), (path, numbers_in_id) = edition(name), edition(item_id)
    if path.endswith(table) or squash(path).endswith(squash(table)):
        # The id may name a database, a schema or a package that the parent does not.
        key = f"{parent_id}\n{path}"
    else:
        # An item with no parent may be in any schema, so it stays alone.
        key = f"{parent_id}\n{table}" if parent_id else item_id
    order = "".join(f".{number:0{_DIGITS_PER_NUMBER}}" for number in numbers or numbers_in_id)
    return Edition(xxh3_64_hexdigest(key.encode()), "e" + order)
