"""`Ranker` for asyncio."""

import asyncio
import contextvars
import functools
import math
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from ddrerank.ranker import Ranker
from ddrerank.stores.deadline import deadline
from ddrerank.stores.engine.clients import callers_loop
from ddrerank.stores.forks import per_process

_CALLS_AT_ONCE = 32

Arguments = ParamSpec("Arguments")
Answer = TypeVar("Answer")


def _awaitable(
    method: Callable[Concatenate[Ranker, Arguments], Answer], limit: str | None = None
) -> Callable[Concatenate["AsyncRanker", Arguments], Coroutine[Any, Any, Answer]]:
    """`limit` names the setting that bounds the call, with its wait for a worker."""

    async def call(
        self: "AsyncRanker", /, *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> Answer:
        seconds = getattr(self.sync.services.settings, limit) if limit else math.inf
        with deadline(seconds):
            context = contextvars.copy_context()
        context.run(callers_loop.set, asyncio.get_running_loop())
        work = functools.partial(context.run, functools.partial(method, self.sync, *args, **kwargs))
        queued = self._workers().submit(work)
        answer = asyncio.wrap_future(queued)
        if limit and not (await asyncio.wait([answer], timeout=seconds))[0] and queued.cancel():
            return work()  # With no time left, this waits for nothing, and fails in its own way.
        return await answer

    return functools.wraps(method)(call)


class AsyncRanker:
    """Has the arguments and methods of `Ranker`, and also takes an async client as its store.

    Each call runs in a worker thread, so the event loop never waits for the store.
    """

    def __init__(self, store: Any = None, name: str | None = None, **settings: Any) -> None:
        self.sync = Ranker(store, name, **settings)
        self._workers = per_process(lambda: ThreadPoolExecutor(_CALLS_AT_ONCE, "ddrerank"))

    search = _awaitable(Ranker.search, "timeout")
    suggest = _awaitable(Ranker.suggest, "timeout")
    recommend = _awaitable(Ranker.recommend, "timeout")
    similar = _awaitable(Ranker.similar, "timeout")
    personalize = _awaitable(Ranker.personalize, "profile_timeout")
    record = _awaitable(Ranker.record, "timeout")
    record_many = _awaitable(Ranker.record_many, "timeout")
    forget = _awaitable(Ranker.forget)
    opt_out = _awaitable(Ranker.opt_out)
    opt_in = _awaitable(Ranker.opt_in)
    close = _awaitable(Ranker.close)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()
