"""One name in one store, which clears up after itself."""

import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pandas as pd

import ddrerank
from ddrerank.pipeline.rollback import rollback
from ddrerank.stores import open_store


def ids(result):
    return [hit.id for hit in result.hits]


def command(*arguments, **options):
    line = [sys.executable, "-m", "ddrerank", *map(str, arguments)]
    return subprocess.run(line, capture_output=True, text=True, timeout=240, **options)


class Place:
    def __init__(self, store, name, request=None):
        self.store, self.name, self.request = store, name, request
        self.options = ["--store", store, "--name", name]
        self._rankers = []

    def build(self, items, events=None, **settings):
        return ddrerank.build(items, events, self.store, self.name, **settings)

    def change(self, items=None, remove=(), **settings):
        items = pd.DataFrame(items) if isinstance(items, list) else items
        return ddrerank.change_items(items, remove, self.store, self.name, **settings)

    def rollback(self, **options):
        with closing(open_store(self.store, name=self.name)[0]) as store:
            return rollback(store, **options)

    def visible(self, filters=None):
        """What a backend that starts now lists."""
        with ddrerank.Ranker(self.store, self.name) as ranker:
            return set(ids(ranker.recommend(None, size=1000, filters=filters)))

    def ranker(self, store=None, **settings):
        # A busy test machine must not look like a slow store.
        settings = {"profile_timeout": 10} | settings
        self._rankers.append(ddrerank.Ranker(store or self.store, self.name, **settings))
        return self._rankers[-1]

    def run(self, *arguments):
        return command(*arguments, *self.options)

    def start(self, *arguments):
        line = [sys.executable, "-m", "ddrerank", *map(str, arguments), *self.options]
        return subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)

    def builds(self):
        return set(self.ranker().services.store.builds.stored())

    def indices(self, pattern="*"):
        return sorted(self.request("GET", f"/{self.name}-{pattern}/_alias"))

    def everything_stored(self):
        if self.request:
            self.request("POST", f"/{self.name}-*/_refresh")
            return str(self.request("POST", f"/{self.name}-*/_search", {"size": 1000}))
        return str([path.read_bytes() for path in Path(self.store).rglob("*.*")])

    def close(self):
        for ranker in self._rankers:
            ranker.close()
        if self.request and (indices := self.indices()):
            self.request("DELETE", "/" + ",".join(indices))
