import json
import math
import threading
from decimal import Decimal
from functools import partial
from pathlib import Path

import pytest
from opensearchpy import OpenSearch

import ddrerank
from ddrerank import InputError, StoreError
from tests.hosts.host import PARTY
from tests.support.proxy import altered
from tests.support.samples import NOW, ago, bank_frames, events

IDS = ("RISK.Party", "RISK")
ALL = {"query": {"constant_score": {"filter": PARTY["query"]}}, "size": 500}


@pytest.fixture
def built(cluster):
    items = bank_frames()[0]
    cluster.build(items, events(("ana", "AML_SK.Alert", ago(days=1))))
    return cluster


def attach(place, host, **options):
    return ddrerank.attach(host.index, "urn", place.store, place.name, **options)


def multipliers(place, host):
    personal = place.ranker(host_strength=1).personalize("ana", ALL, "urn", at=NOW)
    plain = {hit["_id"]: hit["_score"] for hit in host.search(ALL)["hits"]["hits"]}
    hits = host.search(personal)["hits"]["hits"]
    return {hit["_source"].get("urn"): hit["_score"] / plain[hit["_id"]] for hit in hits}


def test_attached_documents_get_every_signal_and_undo_restores_them(built, own_host):
    sources, unattached = own_host.sources(), multipliers(built, own_host)
    dry = json.loads(
        built.run(
            "attach", "--index", own_host.index, "--id-field", "urn", "--dry-run", "--json"
        ).stdout
    )
    assert (dry["changed"], dry["unknown"], own_host.sources()) == (own_host.size - 2, 2, sources)

    assert attach(built, own_host).changed == own_host.size - 2
    (hit,) = (
        built.ranker()
        .search("ana", "party", filters={"item_id": "AML_SK.Party"}, explain=True, at=NOW)
        .hits
    )
    assert hit.explanation.signals["content"].factor > 1
    wanted = math.prod(share.factor for share in hit.explanation.signals.values())
    found = multipliers(built, own_host)
    assert (found["AML_SK.Party"], found[None]) == pytest.approx((wanted, 1), rel=1e-3)
    assert attach(built, own_host).up_to_date == own_host.size - 2

    attach(built, own_host, undo=True)
    assert own_host.sources() == sources
    assert multipliers(built, own_host) == pytest.approx(unattached)


@pytest.mark.parametrize("rebuilt", ["ddrerank", "host", "host, copying the fields"])
def test_stale_or_missing_fields_are_ignored(built, own_host, rebuilt):
    unattached = multipliers(built, own_host)
    attach(built, own_host)
    if rebuilt == "ddrerank":
        built.build(bank_frames()[0], events(("ana", "AML_SK.Alert", ago(days=1))), seed=1)
    else:
        copied = next(s for s in own_host.sources().values() if s.get("urn") == "RISK.Party")
        own_host.close()
        strings = {"match_mapping_type": "string", "mapping": {"type": "keyword"}}
        own_host.load(dynamic=True, dynamic_templates=[{"strings": strings}])
        if "copying" in rebuilt:
            own_host.request("PUT", f"/{own_host.index}/_doc/copy?refresh=true", copied)
    assert multipliers(built, own_host) == pytest.approx(unattached)


def test_attaching_again_brings_a_changed_item_under_a_rule(built, own_host):
    built.ranker().weights.set(rules=[("type", "retired", 0.01)])
    attach(built, own_host)
    before = multipliers(built, own_host)
    built.change([{"item_id": "RISK.Party", "type": "retired"}])
    assert multipliers(built, own_host) == pytest.approx(before)
    attach(built, own_host)
    after = multipliers(built, own_host)
    assert after.pop("RISK.Party") < before.pop("RISK.Party") / 50
    assert after == pytest.approx(before)


@pytest.mark.parametrize(
    "source", [{"excludes": ["about"]}, {"includes": ["urn"]}, {"enabled": False}]
)
def test_a_mapping_that_would_lose_data_is_refused(built, own_host, source):
    own_host.close()
    own_host.load(_source=source)
    with pytest.raises(InputError, match="out of _source"):
        attach(built, own_host)
    assert "ddrerank" not in json.dumps(own_host.request("GET", f"/{own_host.index}/_mapping"))


@pytest.fixture
def documents(built):
    """Loads JSON, just as it is spelt, into a host's index of the items `RISK.Party` and `RISK`."""
    index = f"{built.name}-host"

    def load(*sources, **created):
        built.request("PUT", f"/{index}", created)
        lines = [f'{{"index":{{"_id":"{i}"}}}}\n{s}\n' for i, s in zip(IDS, sources, strict=False)]
        built.request("POST", f"/{index}/_bulk?refresh=true", "".join(lines).encode())
        return index

    return load


def stored(place, index):
    found = place.request(
        "GET", f"/{index}/_search", parse=partial(json.loads, parse_float=Decimal)
    )
    return {hit["_id"]: hit["_source"] for hit in found["hits"]["hits"]}


def test_every_other_field_stays_and_no_pipeline_runs_again(built, documents):
    append = {"processors": [{"append": {"field": "labels", "value": "x"}}]}
    built.request("PUT", f"/_ingest/pipeline/{built.name}", append)
    source = '{"price": 1.10, "third": 0.3333333333333333, "huge": 123456789012345678901234567890}'
    index = documents(
        source, settings={"default_pipeline": built.name}, mappings={"dynamic": False}
    )
    before = stored(built, index)
    assert ddrerank.attach(index, "_id", built.store, built.name).changed == 1
    after = stored(built, index)
    del after["RISK.Party"]["ddrerank"]
    ddrerank.attach(index, "_id", built.store, built.name, undo=True)
    assert before == after == stored(built, index)
    built.request("DELETE", f"/{index}")
    built.request("DELETE", f"/_ingest/pipeline/{built.name}")


@pytest.mark.parametrize("client", [str, OpenSearch])
@pytest.mark.parametrize("source", ['{"a": [{"b": 12345678901234567.89}]}', '{"version": 1.10}'])
def test_a_number_that_an_update_would_alter_is_refused(built, documents, source, client):
    index = documents("{}", source, mappings={"properties": {"version": {"type": "keyword"}}})
    with pytest.raises(InputError, match=r"'RISK'.*may alter\. Nothing was changed"):
        ddrerank.attach(index, "_id", client(built.store), built.name)
    assert "ddrerank" not in str(built.request("GET", f"/{index}"))


@pytest.mark.parametrize(
    ("part", "added", "message"),
    [
        ("settings", {"index.final_pipeline": "theirs"}, "final_pipeline"),
        ("settings", {"index.mapping.source.mode": "SYNTHETIC"}, "synthetic"),
        ("settings", {"index.derived_source.enabled": "true"}, "synthetic"),
        ("mappings", {"properties": {"a": {"fields": {"b": {"type": "semantic_text"}}}}}, "embed"),
    ],
)
def test_an_index_that_changes_what_is_written_is_refused(
    built, documents, proxy, part, added, message
):
    index = documents("{}")
    proxy.when(f"{index}/_{part[:7]}", altered(lambda reply: reply[index][part].update(added)))
    with pytest.raises(InputError, match=message):
        ddrerank.attach(index, "_id", proxy.url, built.name)


def test_a_filtered_alias_keeps_another_tenants_documents_untouched(built, documents):
    alias = f"{built.name}-tenant"
    index = documents('{"t": 1}', '{"t": 2}', aliases={alias: {"filter": {"term": {"t": 1}}}})
    assert ddrerank.attach(alias, "_id", built.store, built.name).changed == 1
    assert ["ddrerank" in stored(built, index)[item] for item in IDS] == [True, False]


def test_a_failed_update_says_why(built, documents, proxy):
    failure = {"failures": [{"cause": {"type": "mapper_parsing_exception", "reason": "bad date"}}]}
    proxy.when("_update_by_query", lambda forward: (400, json.dumps(failure).encode()))
    with pytest.raises(StoreError, match="bad date"):
        ddrerank.attach(documents("{}"), "_id", proxy.url, built.name)


def test_a_wrong_index_or_field_is_named(built, host):
    with pytest.raises(InputError, match="no index"):
        ddrerank.attach(f"{host.index}-typo", "urn", built.store, built.name)
    with pytest.raises(InputError, match=r"title\.keyword"):
        ddrerank.attach(host.index, "title", built.store, built.name)


def test_the_hosts_concurrent_writes_and_deletes_survive(built, own_host):
    done, written = threading.Event(), {}

    def write():
        for n in range(own_host.size - 2):
            if done.is_set():
                break
            target = f"{n}?routing=r{n % 7}&retry_on_conflict=9"
            if n % 2:
                own_host.request(
                    "POST", f"/{own_host.index}/_update/{target}", {"doc": {"about": "new"}}
                )
            else:
                own_host.request("DELETE", f"/{own_host.index}/_doc/{target.partition('&')[0]}")
            written[str(n)] = "new" if n % 2 else None

    writer = threading.Thread(target=write)
    writer.start()
    attach(built, own_host)
    done.set()
    writer.join()
    own_host.request("POST", f"/{own_host.index}/_refresh")
    sources = own_host.sources()
    assert written
    assert {key: sources.get(key, {}).get("about") for key in written} == written
    assert sum("ddrerank" not in source for source in sources.values()) == 2


def test_items_can_come_from_the_hosts_index(cluster, own_host):
    query = {"query": {"bool": {"must_not": {"exists": {"field": "urn"}}}}}
    own_host.request("POST", f"/{own_host.index}/_delete_by_query?refresh=true", query)
    columns = {"item_id": "urn", "name": "title", "parent_id": "schema", "state": "status"}
    mapping = "".join(f'{ours} = "{theirs}"\n' for ours, theirs in columns.items())
    Path("ddrerank.toml").write_text(
        f'[items]\nindex = "{own_host.index}"\n[items.columns]\n{mapping}'
    )
    assert cluster.build(None).items == own_host.size - 1
    (hit,) = cluster.ranker().search(None, "crm.party", size=1).hits
    assert hit.source == {
        "item_id": "CRM.Party",
        "name": "Party",
        "parent_id": "CRM",
        "state": "current",
    }
