"""What only Elasticsearch executes."""

import json

import numpy as np
import pytest

import ddrerank
from ddrerank.query.painless import signal_params
from ddrerank.stores.engine.item_documents import items_template, to_document
from tests.support.samples import NOW, small_events, small_items


def test_the_dot_product_of_what_is_sent_and_stored_is_the_explained_one(folder):
    folder.build(small_items(), small_events())
    ranker = folder.ranker()
    ranker.weights.set({"content": 2})
    services, (hit,) = ranker.services, ranker.search("ana", "party", 1, explain=True, at=NOW).hits
    served = services.watcher.current()
    user = services.users.read(served.manifest, served.people.key("ana"))
    boosts = user.context(served, NOW.timestamp(), served.weights).boosts
    (item,) = services.store.reader.items(served.manifest, [hit.id])

    manifest = served.manifest.model_copy(update={"vectors": "dense_vector"})
    stored = to_document(item, manifest)["dense"]
    product = np.dot(signal_params(boosts, {})["vector"], stored)
    assert np.exp(product) == pytest.approx(hit.explanation.signals["content"].factor, rel=1e-3)
    assert product > 0
    assert items_template(manifest)["mappings"]["properties"]["dense"]["dims"] == len(stored)


def test_the_engine_is_told_apart_by_asking_it(cluster, proxy):
    hello = json.dumps({"version": {"number": "9.1.0", "build_flavor": "default"}}).encode()
    proxy.interfere = lambda seen, forward: (200, hello) if seen.path == "/" else forward()
    assert cluster.ranker(proxy.url).services.store.builds.vector_dialect() == "dense_vector"
    ddrerank.build(small_items(), None, proxy.url, cluster.name, vectors="binary")
    assert cluster.ranker().similar("crm.party").hits
