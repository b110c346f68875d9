"""Who may call what: one token to search, and a named token for each admin."""

import hmac
import logging
from collections.abc import Iterable
from typing import Annotated

from fastapi import Depends, HTTPException, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from pydantic import SecretStr

from ddrerank.config import Settings
from ddrerank.errors import SettingsError
from ddrerank.names import is_loopback

LOCAL_ADMIN = "local"

audit = logging.getLogger("ddrerank.audit")

Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]


class Access:
    """With no token set at all, a caller on this machine may do anything."""

    def __init__(self, settings: Settings, host: str) -> None:
        self._search = {"search": settings.search_token} if settings.search_token else {}
        self._admins = settings.admin_tokens
        tokens = [*self._search.values(), *self._admins.values()]
        self.is_open = not tokens
        if self.is_open and not is_loopback(host):
            raise SettingsError(
                f"Serving on {host!r} needs a token. Set DDRERANK_SEARCH_TOKEN and, for each "
                f"admin, DDRERANK_ADMIN_TOKENS__<NAME>."
            )
        if len(set(tokens)) < len(tokens):
            raise SettingsError("search_token and each of admin_tokens must all differ.")

    async def searcher(self, request: Request, bearer: Bearer) -> None:
        self._holder(request, bearer, self._search.items())

    async def admin(self, request: Request, bearer: Bearer) -> str:
        """The admin's name."""
        return self._holder(request, bearer, self._admins.items())

    async def anyone(self, request: Request, bearer: Bearer) -> None:
        self._holder(request, bearer, [*self._search.items(), *self._admins.items()])

    def _holder(
        self, request: Request, bearer: Bearer, allowed: Iterable[tuple[str, SecretStr]]
    ) -> str:
        if self.is_open:
            _refuse_other_sites(request)
            return LOCAL_ADMIN
        given = bearer.credentials.encode() if bearer else b""
        for name, token in allowed:
            if hmac.compare_digest(given, token.get_secret_value().encode()):
                return name
        message = "Send the token for this endpoint as `Authorization: Bearer TOKEN`."
        raise HTTPException(401, message, {"WWW-Authenticate": "Bearer"})


def _refuse_other_sites(request: Request) -> None:
    """A web page in the admin's browser can reach loopback too, by its own name or by ours."""
    origin = request.headers.get("origin")
    is_own_page = origin is None or origin.partition("://")[2] == request.headers.get("host")
    if not (is_own_page and is_loopback(request.url.hostname or "")):
        raise HTTPException(403, "Without tokens, only this machine's own pages are answered.")
