"""Which of a store's keys stand for one person."""

from collections.abc import Mapping
from contextlib import suppress

from ddrerank.blend.manifest import Manifest, keyed_hash
from ddrerank.errors import NotBuiltError
from ddrerank.names import folded_user
from ddrerank.stores.base import Store

PEOPLE_TABLE = "people"


class People:
    """`links` leads from the key of each alias to its person's. It holds no id."""

    def __init__(self, manifest: Manifest, links: Mapping[str, str]) -> None:
        self._manifest, self._links = manifest, links

    def key(self, user: str) -> str:
        key = self._manifest.user_key(user)
        return self._links.get(key, key)

    def spellings(self, user: str, known: set[str]) -> set[str]:
        """The given id, and those of the known ones that are the same person."""
        key, address = self.key(user), folded_user(user, "email")
        return {user} | {
            other
            for other in known
            # Even where the served build is too old to join e-mail addresses.
            if self.key(other) == key or folded_user(other, "email") == address
        }

    def all_keys(self, spellings: set[str]) -> set[str]:
        """The keys of these ids, in this build and in earlier ones, and of their aliases."""
        own, secret = set(map(self.key, spellings)), self._manifest.secret
        ids = {folded_user(user, case) for user in spellings for case in ("exact", "email")}
        linked = {alias for alias, key in self._links.items() if key in own}
        return own | linked | {keyed_hash(secret, each) for each in ids}


def known_users(store: Store) -> set[str]:
    """The ids that have a profile in any kept build, or recorded events."""
    found = store.journal.users()
    for manifest in filter(None, store.builds.stored().values()):
        with suppress(NotBuiltError):  # A damaged build must not stop an erasure.
            found |= store.reader.user_ids(manifest)
    return found
