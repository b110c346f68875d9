"""A build is an items index and a users index. Two aliases, moved at once, say which is served."""

import secrets
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Literal, get_args

from ddrerank.blend.manifest import FORMAT, Manifest
from ddrerank.config import Settings
from ddrerank.errors import StoreError
from ddrerank.features.items import ItemRecord, ItemTable
from ddrerank.query.clauses import clause
from ddrerank.stores.base import LASTING_PARTS, UserPart, UserRecord, overtaken
from ddrerank.stores.engine import bulk
from ddrerank.stores.engine.documents import EngineDocuments
from ddrerank.stores.engine.indices import Indices, template, writer_alias
from ddrerank.stores.engine.item_documents import items_template, to_document
from ddrerank.stores.engine.transport import JOB_SECONDS, MissingIndexError
from ddrerank.text.tags import EVERY_ITEM
from ddrerank.types import Json

# Items first: a reader that finds them gone resolves the build again.
_BUILD_ROLES = ("items", "users")


def record_id(user_key: str, kind: UserPart) -> str:
    return f"{user_key}-{kind}"


class EngineBuilds:
    def __init__(self, indices: Indices, settings: Settings) -> None:
        self._indices, self._transport, self._settings = indices, indices.transport, settings

    def prepare(self) -> None:
        for role in _BUILD_ROLES:
            self._indices.behind(self._indices.alias(role))  # Refuses a name that is taken.
        for role in self.lost_parts():
            alias = self._indices.alias(role)
            self._indices.create(f"{alias}-v{FORMAT}", template(role), alias)
        self._indices.undo_templates()

    def lost_parts(self) -> list[str]:
        return [r for r in LASTING_PARTS if not self._indices.behind(self._indices.alias(r))]

    def damage(self, manifest: Manifest) -> list[str]:
        indices = (self._indices.of_build(role, manifest.build) for role in _BUILD_ROLES)
        remedy = "Run `ddrerank build`, or `ddrerank rollback`."
        return [f"The index {i} is lost. {remedy}" for i in indices if not self._indices.marks(i)]

    def write_blocks(self) -> list[str]:
        ours = ",".join(self._indices.alias(role) for role in (*LASTING_PARTS, *_BUILD_ROLES))
        target = f"/{ours}/_settings/index.blocks.*?flat_settings=true&ignore_unavailable=true"
        return [
            f"The index {index} has the setting {block}. Free some disk space, or lift the block."
            for index, found in self._transport.request("GET", target).items()
            for block, value in found["settings"].items()
            if value == "true"
        ]

    def vector_dialect(self) -> Literal["binary", "dense_vector"]:
        is_binary = self._indices.flavour.is_opensearch or self._settings.vectors == "binary"
        return "binary" if is_binary else "dense_vector"

    def served(self) -> Json | None:
        return (self._indices.behind(self._indices.alias("items")) or {}).get("manifest")

    def stored(self) -> dict[str, Manifest | None]:
        marks = self._indices.marks(self._indices.alias("*")).values()
        builds = dict.fromkeys(mark["build"] for mark in marks if "build" in mark)
        return builds | {
            m["build"]: Manifest.if_current(m["manifest"]) for m in marks if "manifest" in m
        }

    def begin(self, manifest: Manifest, items: Iterable[ItemRecord]) -> None:
        bodies = {"items": items_template(manifest), "users": template("users")}
        for role, body in bodies.items():
            index = self._indices.of_build(role, manifest.build)
            self._indices.create(index, body, writer_alias(index), build=manifest.build)
        self._fill(self._indices.of_build("items", manifest.build), _item_actions(items, manifest))

    def documents(self, build: str) -> EngineDocuments:
        # They are kept in the items index, so that a search needs no other. Their ids start with a
        # space, which no item's id does.
        return EngineDocuments(
            self._transport, writer_alias(self._indices.of_build("items", build)), " "
        )

    def settle(self, manifest: Manifest, table: ItemTable | None = None) -> None:
        # One segment means one look-up per tag, and ties in the order of the index sort.
        index = self._indices.of_build("items", manifest.build)
        self._indices.refresh(index)
        if not self._indices.flavour.is_serverless:
            merge = f"/{index}/_forcemerge?max_num_segments=1"
            self._transport.request("POST", merge, timeout=JOB_SECONDS)
            self._indices.refresh(index)

    def finish(self, manifest: Manifest, users: Iterable[UserRecord]) -> None:
        index = self._indices.of_build("users", manifest.build)
        self._fill(index, map(_user_action, users))
        self._indices.refresh(index)
        self._save(manifest)

    def publish(self, build: str, instead_of: str | None) -> None:
        actions = []
        for role in _BUILD_ROLES:
            alias, new = self._indices.alias(role), self._indices.of_build(role, build)
            # The items' alias must still be on `instead_of`, so only one of two racing builds wins.
            # The users' alias is moved from wherever it is, since its index may have been lost.
            expected = [self._indices.of_build(role, instead_of)] if instead_of else []
            for old in expected if role == "items" else self._indices.marks(alias):
                actions.append({"remove": {"index": old, "alias": alias, "must_exist": True}})
            # An alias has one write index at most, so two first builds cannot both succeed.
            actions.append({"add": {"index": new, "alias": alias, "is_write_index": True}})
        try:
            self._transport.request("POST", "/_aliases", {"actions": actions}, timeout=JOB_SECONDS)
        except StoreError:
            served = (self.served() or {}).get("build")
            if served == instead_of:
                raise
            if served != build:  # Otherwise only the reply was lost.
                raise overtaken() from None

    def drop(self, build: str) -> None:
        for role in _BUILD_ROLES:
            for index in self._indices.marks(self._indices.of_build(role, build)):
                self._transport.request("DELETE", f"/{index}", timeout=JOB_SECONDS, accept=[404])

    def drop_users(self, user_keys: Collection[str]) -> None:
        keys = [record_id(user_key, kind) for user_key in user_keys for kind in get_args(UserPart)]
        for index in self._indices.marks(self._indices.of_build("users", "*")):
            with suppress(MissingIndexError):  # Pruned meanwhile.
                self._fill(index, (bulk.action("delete", key) for key in keys))
                self._indices.refresh(index)

    def change_items(
        self, manifest: Manifest, put: Sequence[ItemRecord], removed: Collection[str]
    ) -> Manifest:
        index = self._indices.of_build("items", manifest.build)
        self._fill(
            index, [*_item_actions(put, manifest), *(bulk.action("delete", i) for i in removed)]
        )
        self._indices.refresh(index)
        counted = self._transport.request("POST", f"/{index}/_count", {"query": clause(EVERY_ITEM)})
        # The revision is random, since two changes at once would count up to the same number.
        facts = {"revision": secrets.randbits(48), "items": self._transport.whole(counted)["count"]}
        self._save(revised := manifest.model_copy(update=facts))
        return revised

    def size_in_bytes(self, build: str) -> int:
        indices = ",".join(self._indices.of_build(role, build) for role in _BUILD_ROLES)
        reply = self._transport.request("GET", f"/{indices}/_stats/store")
        return int(reply["_all"]["primaries"]["store"]["size_in_bytes"])

    def _save(self, manifest: Manifest) -> None:
        index = self._indices.of_build("items", manifest.build)
        facts = manifest.model_dump(mode="json")
        mark = self._indices.mark(index, build=manifest.build, manifest=facts)
        self._transport.request("PUT", f"/{index}/_mapping", {"_meta": mark}, timeout=JOB_SECONDS)

    def _fill(self, index: str, actions: Iterable[bytes]) -> None:
        bulk.stream(self._transport, f"/{writer_alias(index)}/_bulk?require_alias=true", actions)


def _item_actions(items: Iterable[ItemRecord], manifest: Manifest) -> Iterator[bytes]:
    return (bulk.action("index", item.id, to_document(item, manifest)) for item in items)


def _user_action(record: UserRecord) -> bytes:
    return bulk.action("index", record_id(record.user_key, record.kind), record._asdict())
