"""The parts that serve one store, wired together."""

from ddrerank.config import Settings
from ddrerank.online.hosting import Hosting
from ddrerank.online.preloading import Preloaded
from ddrerank.online.ranking import Ranking
from ddrerank.online.served import Watcher
from ddrerank.online.shown_lists import ShownLists
from ddrerank.online.users import Users
from ddrerank.stores.base import Store


class Services:
    def __init__(self, store: Store, settings: Settings) -> None:
        self.store, self.settings = store, settings
        self.watcher = Watcher(store, settings.profile_timeout)
        self.preloaded = Preloaded(store.reader, settings.preload_mb if store.is_remote else 0)
        self.users = Users(store.reader, self.preloaded)
        self.shown = ShownLists(store.journal)
        self.ranking = Ranking(store.reader, self.users, settings)
        self.hosting = Hosting(store, self.watcher, self.users, self.ranking, self.shown, settings)

    def close(self) -> None:
        self.preloaded.stop()
        self.hosting.close()
        self.shown.flush()
        self.store.close()
