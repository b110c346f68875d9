"""Convert a store of format 1, from nothing but what it holds.

Recorded events, erasures, tunings and experiments have not changed. Each kept build is written
again under a new name, and the served one is then published as any build is. The old builds stay
until the next one prunes them, so that backends of the old release go on answering.
"""

import logging
from base64 import b64decode
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import orjson

from ddrerank.blend.examples import Example
from ddrerank.blend.manifest import FORMAT, Manifest, build_id
from ddrerank.blend.tuning import Tuning
from ddrerank.data.catalog import TEXT_COLUMNS, Catalog
from ddrerank.data.lists import UnreadableListError, listed
from ddrerank.errors import ConflictError
from ddrerank.features.users import Profile, Use
from ddrerank.matching.item_text import name_length
from ddrerank.online.erasure import copy_erasures
from ddrerank.pipeline.draft import example_records
from ddrerank.pipeline.indexed import IndexedCatalog
from ddrerank.pipeline.local_search import LocalSearch
from ddrerank.pipeline.publishing import move_pointer
from ddrerank.signals import SIGNALS_TABLE, with_features
from ddrerank.stores import open_store
from ddrerank.stores.base import Store, UserRecord, stored_revision
from ddrerank.stores.format_1 import OldBuilds, old_builds
from ddrerank.stores.tables import Tables
from ddrerank.types import Json

# Format 1 kept an example's features by position: the text's, the built-in signals', the models'.
_TEXT_COLUMNS = 5
_NUMBERS = ["popularity", "parent_popularity"]
_SIGNALS = ["opened", "frequency", "recency", "parent", "words", *_NUMBERS]
_MODEL_SIGNAL_FIELDS = ("name", "meaning", "default", "live", "start", "stop")

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Migration:
    build: str  # The one that is served now.
    converted: dict[str, str]  # Each new build, by the one that it was made from.


def migrate(store: Any = None, name: str | None = None, **settings: Any) -> Migration:
    """Bring a store of an earlier release to this one's format. Safe to kill and to repeat."""
    with closing(open_store(store, name=name, **settings)[0]) as opened:
        served = opened.builds.served()
        if served is None or served["format"] >= FORMAT:
            return Migration(opened.manifest().build, {})
        old, erasures = old_builds(opened), opened.journal.erasures()
        tuning, converted = stored_revision(opened.documents).tuning, dict[str, str]()
        for facts in _oldest_first(old, served):
            _log.info("Converting build %s", facts["build"])
            conversion = _Conversion(old, facts, converted.get(facts["previous"]), tuning)
            converted[facts["build"]] = conversion.write(opened)
        if opened.builds.served() != served:
            raise ConflictError("The served build changed meanwhile. Run `ddrerank migrate` again.")
        copy_erasures(opened)
        move_pointer(opened, conversion.manifest, served["build"], erasures)
        return Migration(converted[served["build"]], converted)


def _oldest_first(old: OldBuilds, served: Json) -> list[Json]:
    """The served build, and those that `rollback` could return to."""
    kept = [served]
    while previous := kept[-1]["previous"] and old.manifest(kept[-1]["previous"]):
        kept.append(previous)
    return kept[::-1]


def _read_lists(item: Json) -> None:
    """Turn printed lists into lists. Format 1 kept most as text, so `none_of` missed their
    values."""
    for column, cell in item.items():
        if isinstance(cell, str) and column not in TEXT_COLUMNS:
            with suppress(UnreadableListError):
                item[column] = listed(cell)


class _Conversion:
    def __init__(self, old: OldBuilds, facts: Json, previous: str | None, tuning: Tuning) -> None:
        self._old, self._old_build = old, facts["build"]
        self._items = sorted(
            old.items(self._old_build),
            key=lambda item: (name_length(item.source["name"]), item.source["item_id"]),
        )
        for item in self._items:
            _read_lists(item.source)
        self._catalog = Catalog.of([item.source for item in self._items])
        self._indexed = IndexedCatalog(self._catalog, facts["language"])
        self._search = LocalSearch(self._indexed, tuning)
        self._features = {
            item.source["item_id"]: item.features._replace(words=self._indexed.rare_words(row))
            for row, item in enumerate(self._items)
        }
        models = [{f: each[f] for f in _MODEL_SIGNAL_FIELDS} for each in facts["model_signals"]]
        changed = {"format": FORMAT, "build": build_id(facts["built_at"]), "previous": previous}
        added: Json = {"usual_length": self._indexed.usual_length, "numbers": _NUMBERS}
        added |= {"trusted_time": facts["built_at"], "columns_digest": self._catalog.digest}
        added["decimal_comma_columns"] = self._catalog.decimal_comma_columns
        self.manifest = Manifest(
            **facts | changed | added | {"model_signals": models, "revision": 0}
        )

    def write(self, store: Store) -> str:
        """Returns the new build's id."""
        numbers, manifest = (item.numbers for item in self._items), self.manifest
        learned = zip(numbers, self._features.values(), strict=True)
        # An item that was changed since its build may lack some of the others' columns.
        records = zip(self._indexed.records(learned), self._items, strict=True)
        store.builds.begin(
            manifest,
            (r._replace(source=orjson.dumps(i.source), created=i.created) for r, i in records),
        )
        Tables.of_build(store.builds, manifest.build).put(
            self._indexed.tables() | {SIGNALS_TABLE: {}}
        )
        store.builds.settle(manifest)
        store.builds.finish(manifest, self._users())
        return manifest.build

    def _users(self) -> Iterator[UserRecord]:
        for record in self._old.users(self._old_build):
            if record.kind == "profile":
                yield record._replace(body=self._profile(record.body).stored())
            else:
                examples = map(self._example, record.body["cases"])
                yield from example_records(filter(None, examples), self.manifest)

    def _profile(self, old: Json) -> Profile:
        uses = [Use(item, parent, times, last) for item, parent, _, times, last in old["uses"]]
        fixed = old["vectors"] | old["picks"]
        profile = Profile(uses, features=fixed, absorbed=old["absorbed"], erased=old["erased"])
        return with_features(profile, self._features, self.manifest.signals.values())

    def _example(self, old: Json) -> Example | None:
        """With today's text features, and without the items that have been removed since."""
        rows = self._catalog.rows(old["items"])
        if rows[old["target"]] < 0:
            return None
        kept = np.flatnonzero(rows >= 0)
        kept = kept[np.argsort(rows[kept])]
        features = np.frombuffer(b64decode(old["features"]), "<f2").reshape(len(rows), -1)
        names = [*_SIGNALS, *(signal.name for signal in self.manifest.model_signals)]
        return Example(
            **{key: old[key] for key in ("user", "query", "at", "held_out")},
            items=[old["items"][n] for n in kept],
            target=kept.tolist().index(old["target"]),
            text=self._search.text_features(old["query"], rows[kept]),
            signals=dict(zip(names, features[kept, _TEXT_COLUMNS:].T, strict=True)),
            represents=np.array(old["represents"])[kept],
        )
