"""What only Elasticsearch executes, pinned to the forms that its documentation gives."""

import json

import ddrerank
from ddrerank.query.painless import score_source
from ddrerank.stores.engine.item_documents import items_template, to_document
from tests.support.samples import small_items


def test_vectors_are_unindexed_floats_scored_by_one_dot_product(folder):
    folder.build(small_items())
    store = folder.ranker().services.store
    manifest = store.manifest().model_copy(update={"vectors": "dense_vector"})
    (item,) = store.reader.items(manifest, ["crm.party"])

    mapping = items_template(manifest)["mappings"]["properties"]
    assert mapping["dense"] == {"type": "dense_vector", "dims": manifest.dimensions, "index": False}
    assert "vector" not in mapping
    values = to_document(item, "dense_vector")["dense"]
    assert len(values) == manifest.dimensions
    assert all(isinstance(value, int) and abs(value) <= 127 for value in values)
    guarded = (
        "if (params.vector != null && doc['dense'].size() > 0) "
        "{ exponent += dotProduct(params.vector, 'dense'); }"
    )
    assert guarded in score_source("dense_vector")


def test_the_engine_is_told_apart_by_asking_it(cluster, proxy):
    hello = json.dumps({"version": {"number": "9.1.0", "build_flavor": "default"}}).encode()
    proxy.interfere = lambda seen, forward: (200, hello) if seen.path == "/" else forward()
    assert cluster.ranker(proxy.url).services.store.builds.vector_dialect() == "dense_vector"
    ddrerank.build(small_items(), None, proxy.url, cluster.name, vectors="binary")
    assert cluster.ranker().similar("crm.party").hits
