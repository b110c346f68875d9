"""The parts that serve one store, wired together."""

from ddrerank.config import Settings
from ddrerank.serving.hosting import Hosting
from ddrerank.serving.preloading import Preloaded
from ddrerank.serving.ranking import Ranking
from ddrerank.serving.served import Watcher
from ddrerank.serving.shown_lists import ShownLists
from ddrerank.serving.visitors import Visitors
from ddrerank.stores.base import Store


class Backend:
    def __init__(self, store: Store, settings: Settings) -> None:
        self.store, self.settings = store, settings
        self.watcher = Watcher(store, settings.profile_timeout)
        self.preloaded = Preloaded(store.reader, settings.preload_mb if store.is_remote else 0)
        self.visitors = Visitors(store.reader, self.preloaded)
        self.shown = ShownLists(store.journal)
        self.ranking = Ranking(store.reader, self.visitors, settings)
        self.hosting = Hosting(store.reader, self.watcher, self.visitors, self.shown, settings)

    def close(self) -> None:
        self.preloaded.stop()
        self.shown.flush()
        self.store.close()
