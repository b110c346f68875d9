"""Build the made-up bank, and search it as two people and with plain BM25."""

from contextlib import closing

from ddrerank.blend.formula import best_first
from ddrerank.config import ItemSource, Settings
from ddrerank.data.bank import SHOWN_USERS, bank
from ddrerank.data.bank_details import lineage_of, with_details
from ddrerank.data.catalog import read_catalog
from ddrerank.data.table import Table
from ddrerank.errors import InputError
from ddrerank.models.bm25 import Bm25
from ddrerank.pipeline.build import build_into
from ddrerank.pipeline.demo_searches import clear_searches, make_searches
from ddrerank.pipeline.inputs import Sources
from ddrerank.pipeline.summary import Summary
from ddrerank.ranker import Ranker
from ddrerank.stores import open_store

QUERY = "party"

_HITS = 5
_SPARE_NAME = "demo"
_ABOUT_SOURCES = ("items", "events", "more_events", "users", "lineage", "access_columns")


def build_demo(store: str | None, name: str | None) -> tuple[str, Summary]:
    """Returns the name that it was built under. It never replaces a build of real data."""
    for candidate in (name, name or _SPARE_NAME):
        opened, settings = open_store(store, name=candidate)
        with closing(opened):
            served = opened.served()
            is_free = served is None and (candidate is not None or not settings.items.is_given)
            if is_free or (served and served.is_demo):
                # The sources' settings describe the user's files, not these frames.
                plain = {name: Settings.model_fields[name].default for name in _ABOUT_SOURCES}
                if served:
                    clear_searches(opened, served)
                made = build_into(
                    opened, settings.model_copy(update=plain), _sources(), is_demo=True
                )
                with Ranker(store, settings.name) as ranker:
                    make_searches(ranker)
                return settings.name, made
    raise InputError(f"{opened.label} holds real data. Give the demo another --name.")


def compared(store: str | None, name: str) -> dict[str, list[str]]:
    """The first hits, by who asks."""
    items = with_details(bank()[0])
    catalog = read_catalog([Table.of(items, "The demo")], ItemSource())
    rows, scores = Bm25(catalog, None).matches(QUERY)
    columns = {"plain BM25": [catalog.ids[row] for row in rows[best_first(scores, _HITS)]]}
    with Ranker(store, name) as ranker:
        return columns | {
            u: [hit.id for hit in ranker.search(u, QUERY, _HITS).hits] for u in SHOWN_USERS
        }


def _sources() -> Sources:
    items, events = bank()
    items = with_details(items)
    return Sources(items, events, lineage=lineage_of(items))
