"""Settings, from arguments, then `DDRERANK_*` variables, then `ddrerank.toml`."""

import difflib
import functools
import os
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar
from zoneinfo import ZoneInfo

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    FilePath,
    SecretStr,
    ValidationError,
    field_validator,
    model_validator,
)
from pydantic_settings import BaseSettings, EnvSettingsSource, SettingsConfigDict
from pydantic_settings import SettingsError as UnreadableVariableError

from ddrerank.errors import SettingsError
from ddrerank.lazy import cached_property
from ddrerank.names import UserCase
from ddrerank.validation import plain_problem

CONFIG_FILE = "ddrerank.toml"
PREFIX = "DDRERANK_"
MAX_WINDOW = 10_000  # The engines' default limit on a rescore window.
_CONNECTION = ("store", "name", "api_key", "username", "password", "ca_file", "timeout", "cache")

Seconds = Annotated[float, Field(gt=0, le=3_600)]
Token = Annotated[SecretStr, Field(min_length=1)]
Checked = TypeVar("Checked", bound=BaseModel)


class Section(BaseModel):
    """A group of settings that refuses typos."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, ignored_types=(cached_property,)
    )


class Source(Section):
    """Where items or events come from, and how to read them."""

    path: str | None = None
    index: str | None = None
    sql: str | None = None
    url: SecretStr | None = None
    # From a column of ours to theirs, to several of theirs, or to a pattern with {theirs} in it.
    columns: dict[str, str | list[str]] = {}
    encoding: str = "utf-8"
    time_zone: ZoneInfo = ZoneInfo("UTC")
    date_order: Literal["dmy", "mdy"] | None = None

    @property
    def is_given(self) -> bool:
        return bool(self.path or self.index or self.sql)

    @model_validator(mode="after")
    def _from_one_place(self) -> Self:
        if sum(map(bool, (self.path, self.index, self.sql))) > 1:
            raise ValueError("give one of path, index and sql")
        if self.sql and not self.url:
            raise ValueError("sql needs url")
        return self


class ItemSource(Source):
    format: Literal["table", "dictionary", "dbt"] = "table"
    catalog: str | None = None
    list_columns: dict[str, Annotated[str, Field(min_length=1)]] = {}
    text_columns: list[str] = []
    add_unknown: bool = False


class EventSource(Source):
    format: Literal["table", "dictionary", "ubi", "statements", "git"] = "table"
    dialect: str | None = None
    actions: dict[str, str] = {}
    exclude_users: list[str] = []


class Schedule(Section):
    cron: str = "0 2 * * *"
    time_zone: ZoneInfo = ZoneInfo("UTC")
    retries: int = Field(2, ge=0)
    retry_seconds: float = Field(300, ge=0)


class Settings(BaseSettings):
    """Every setting; `docs/settings.md` explains each."""

    model_config = SettingsConfigDict(
        env_prefix=PREFIX,
        env_nested_delimiter="__",
        env_ignore_empty=True,
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
    )

    store: str = Field(".ddrerank", min_length=1, repr=False)  # A URL can hold a password.
    cloud_id: str | None = None
    name: str = "ddrerank"
    api_key: SecretStr | None = None
    username: str | None = None
    password: SecretStr | None = None
    ca_file: FilePath | None = None

    timeout: Seconds = 10
    profile_timeout: Seconds = 1
    window: int = Field(40, ge=0, le=MAX_WINDOW)
    count_up_to: int = Field(1_000, ge=1, lt=2**31)
    host_strength: float = Field(0.4, ge=0, le=10)
    log_searches: bool | None = None  # Unset, only the demo's are logged.
    search_token: Token | None = None
    admin_tokens: dict[str, Token] = {}

    items: ItemSource = ItemSource()
    events: EventSource = EventSource()
    more_events: list[EventSource] = []  # Those after the first, where `events` is given as a list.
    users: Source = Source()
    lineage: Source = Source()
    ignore_user_case: bool = False
    access_columns: list[str] | None = None  # Unset, those of the served build apply.
    action_weights: dict[str, Annotated[float, Field(ge=0, le=1_000)]] = {}
    language: str | None = None
    semantic: bool | None = None  # Unset, a backend does as the served build did.
    models: list[str] = []
    model: dict[str, dict[str, Any]] = {}
    seed: int = Field(0, ge=0, lt=2**31)
    device: Literal["auto", "cpu", "cuda"] = "auto"
    cache: str = "~/.cache/ddrerank"

    vectors: Literal["auto", "binary"] = "auto"
    shards: int = Field(1, ge=1, le=1_024)
    replicas: int | None = Field(None, ge=0)
    keep_builds: int = Field(2, ge=2)
    retention_days: float = Field(730, gt=0)
    schedule: Schedule = Schedule()

    @field_validator("name")
    @classmethod
    def _fits_an_index(cls, name: str) -> str:
        if not re.fullmatch(r"[a-z0-9][a-z0-9_.-]{0,99}", name):
            raise ValueError("use up to 100 small letters and digits, with . _ or - between them")
        return name

    @property
    def event_sources(self) -> list[EventSource]:
        return [self.events, *self.more_events]

    @property
    def excluded_users(self) -> list[str]:
        return [user for source in self.event_sources for user in source.exclude_users]

    @property
    def user_case(self) -> UserCase:
        return "any" if self.ignore_user_case else "email"

    @classmethod
    def settings_customise_sources(cls, *args: Any, **sources: Any) -> tuple[Any, ...]:
        """`load_settings` reads the variables itself, so that it can choose among them."""
        return (sources["init_settings"],)


def load_settings(**overrides: Any) -> Settings:
    """Read the settings. An override of None counts as not given."""
    _refuse_misspelt_variables()
    return validated(Settings, _values(overrides))


def connection_settings(**overrides: Any) -> Settings:
    """Only those that find the store, for when another setting is wrong."""
    values = _values(overrides)
    return validated(Settings, {key: values[key] for key in _CONNECTION if key in values})


def _values(overrides: Mapping[str, Any]) -> dict[str, Any]:
    path = Path(os.environ.get(f"{PREFIX}CONFIG") or CONFIG_FILE)
    try:
        from_variables = EnvSettingsSource(Settings)()
    except UnreadableVariableError as error:
        raise SettingsError(f"A {PREFIX}* variable must hold JSON: {error}.") from None
    given = {key: value for key, value in overrides.items() if value is not None}
    layers = map(_with_cloud_url, (_read_file(path), from_variables, given))
    return functools.reduce(_merged, map(_with_first_events, layers))


def _with_first_events(values: dict[str, Any]) -> dict[str, Any]:
    """So that a variable such as DDRERANK_EVENTS__URL reaches the first of several sources."""
    if not isinstance(listed := values.get("events"), list):
        return values
    return values | {"events": next(iter(listed), {}), "more_events": listed[1:]}


def _with_cloud_url(values: dict[str, Any]) -> dict[str, Any]:
    """`cloud_id` is another spelling of `store`, so a later source of either replaces it."""
    if "cloud_id" not in values:
        return values
    from elastic_transport.client_utils import parse_cloud_id

    if "store" in values:
        raise SettingsError("Settings 'store' and 'cloud_id' both say where it is. Give one.")
    try:
        host, port = parse_cloud_id(str(values["cloud_id"])).es_address or ("", 0)
    except ValueError:
        host = ""
    if not host:
        raise SettingsError("Setting 'cloud_id': copy it whole from Elastic Cloud.")
    return values | {"store": f"https://{host}:{port}"}


def validated(kind: type[Checked], values: Mapping[str, Any], within: str = "") -> Checked:
    """Make `kind` from `values`. The error names the setting but not its value, maybe a secret."""
    try:
        return kind(**values)
    except ValidationError as error:
        problem = error.errors()[0]
        name = within + ".".join(map(str, problem["loc"]))
        if problem["type"] != "extra_forbidden":
            raise SettingsError(f"Setting '{name}': {plain_problem(problem)}.") from None
        close = difflib.get_close_matches(name, [within + known for known in kind.model_fields])
        remedy = f"Did you mean '{close[0]}'?" if close else "Remove it; see docs/settings.md."
        raise SettingsError(f"Unknown setting '{name}'. {remedy}") from None


def _read_file(path: Path) -> dict[str, Any]:
    if f"{PREFIX}CONFIG" not in os.environ and not path.exists():
        return {}
    try:
        return tomllib.loads(path.read_text("utf-8-sig"))
    except (OSError, ValueError) as error:
        raise SettingsError(f"Cannot read {path} as TOML in UTF-8: {error}.") from None


def _merged(base: Mapping[str, Any], top: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in top.items():
        nested = isinstance(value, dict) and isinstance(merged.get(key), dict)
        merged[key] = _merged(merged[key], value) if nested else value
    return merged


def _refuse_misspelt_variables() -> None:
    # Only near misses: Kubernetes adds DDRERANK_PORT and the like for a service of that name.
    known = [name.upper() for name in Settings.model_fields]
    for variable in os.environ:
        name = variable.removeprefix(PREFIX).partition("__")[0]
        if variable.startswith(PREFIX) and name not in known:
            for close in difflib.get_close_matches(name, known, n=1, cutoff=0.8):
                raise SettingsError(f"Unknown setting {variable}. Did you mean {PREFIX}{close}?")
