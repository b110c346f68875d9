"""`Ranker` for asyncio."""

import asyncio
import contextvars
import functools
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from ddrerank.ranker import Ranker
from ddrerank.stores.engine.clients import callers_loop
from ddrerank.stores.forks import per_process

_CALLS_AT_ONCE = 32

Arguments = ParamSpec("Arguments")
Answer = TypeVar("Answer")


def _awaitable(
    method: Callable[Concatenate[Ranker, Arguments], Answer],
) -> Callable[Concatenate["AsyncRanker", Arguments], Coroutine[Any, Any, Answer]]:
    async def call(
        self: "AsyncRanker", /, *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> Answer:
        loop, context = asyncio.get_running_loop(), contextvars.copy_context()
        context.run(callers_loop.set, loop)
        work = functools.partial(method, self.sync, *args, **kwargs)
        return await loop.run_in_executor(self._workers(), context.run, work)

    return functools.wraps(method)(call)


class AsyncRanker:
    """Has the arguments and methods of `Ranker`, and also takes an async client as its store.

    Each call runs in a worker thread, so the event loop never waits for the store.
    """

    def __init__(self, store: Any = None, name: str | None = None, **settings: Any) -> None:
        self.sync = Ranker(store, name, **settings)
        self._workers = per_process(lambda: ThreadPoolExecutor(_CALLS_AT_ONCE, "ddrerank"))

    search = _awaitable(Ranker.search)
    recommend = _awaitable(Ranker.recommend)
    similar = _awaitable(Ranker.similar)
    personalize = _awaitable(Ranker.personalize)
    record = _awaitable(Ranker.record)
    record_many = _awaitable(Ranker.record_many)
    forget = _awaitable(Ranker.forget)
    opt_out = _awaitable(Ranker.opt_out)
    opt_in = _awaitable(Ranker.opt_in)
    close = _awaitable(Ranker.close)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()
