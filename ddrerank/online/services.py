"""The parts that serve one store, wired together."""

from ddrerank.config import Settings
from ddrerank.online.hosting import Hosting
from ddrerank.online.ranking import Ranking
from ddrerank.online.served import Watcher
from ddrerank.online.shown_lists import ShownLists
from ddrerank.online.users import Users
from ddrerank.stores.base import Store


class Services:
    def __init__(self, store: Store, settings: Settings) -> None:
        self.store, self.settings = store, settings
        self.watcher = Watcher(store, settings.profile_timeout)
        self.users = Users(store.reader)
        self.shown = ShownLists(store.journal, settings)
        self.ranking = Ranking(store.reader, self.users, settings)
        self.hosting = Hosting(store, self.watcher, self.users, self.ranking, self.shown, settings)

    def close(self) -> None:
        self.hosting.close()
        self.shown.flush()
        self.store.close()
