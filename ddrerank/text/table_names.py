"""Tables' names as warehouses and their logs spell them."""

import re
import unicodedata

Parts = tuple[str, ...]

_QUOTES = str.maketrans("", "", "\"`[]'")
_SEPARATOR = re.compile(r"[./\\:]")
_DAY = r"(?:19|20)\d\d(?:_?[01]\d(?:_?[0-3]\d(?:_?[0-2]\d)?)?)?"
_SHARD = rf"_p?{_DAY}|_y\d{{4}}(?:m\d\d)?(?:d\d\d)?|(?:19|20)\d\d[01]\d[0-3]\d"
_VERSION = r"[_.]v\d+(?:[_.]\d+)*"
# BigQuery's and Iceberg's decorators, Hive's folders and Oracle's clause.
_PARTITION = r"\$(?:\d+|__\w+__|partitions)|@-?\d+|(?:/\w+=[^/]*)+| partition ?\(.*\)"
_PART_OF_TABLE = re.compile(rf"(?i)(?:{_PARTITION}|{_SHARD}|_?\d*\*|_)$")
_EDITION = re.compile(rf"(?i)(?<=\w)(?:{_SHARD}|{_VERSION})$")


def name_parts(name: str) -> Parts:
    """Without case and quotes.

    >>> name_parts('"CRM".[Party_Address]')
    ('crm', 'party_address')
    """
    plain = unicodedata.normalize("NFC", name.translate(_QUOTES)).casefold()
    return tuple(filter(None, map(str.strip, _SEPARATOR.split(plain))))


def whole_table(name: str) -> str:
    """The table of which this is a daily shard, a partition or a pattern; else the name itself.

    >>> {whole_table(f"ga.events{end}") for end in ("_20260311", "$20260311", "_*", "/day=3")}
    {'ga.events'}
    """
    return _PART_OF_TABLE.sub("", name.translate(_QUOTES).strip(), count=1)


def edition(name: str) -> tuple[str, tuple[int, ...]]:
    """What a table's shards and versions have in common, and this one's numbers.

    >>> edition("GA_SESSIONS_20170801"), edition("clients_v2"), edition("erc20")
    (('ga_sessions', (20170801,)), ('clients', (2,)), ('erc20', ()))
    """
    if not (found := name[-1:].isdigit() and _EDITION.search(name)):
        return name.casefold(), ()
    return name[: found.start()].casefold(), tuple(map(int, re.findall(r"\d+", found[0])))
