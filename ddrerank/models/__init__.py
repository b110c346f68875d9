"""One model a file, behind `Model`, found by name in `MODELS`."""

from collections.abc import Mapping
from typing import Any

from ddrerank.config import Settings, validated
from ddrerank.errors import SettingsError
from ddrerank.models.als import Als
from ddrerank.models.base import Model
from ddrerank.models.session_item_knn import SessionItemKnn
from ddrerank.models.tfidf import TfIdf

MODELS: dict[str, type[Model]] = {
    "tfidf": TfIdf,
    "als": Als,
    "session_item_knn": SessionItemKnn,
}
DEFAULT_MODELS = ("tfidf", "als", "session_item_knn")


def make_model(name: str, settings: Mapping[str, Any] | None = None) -> Model:
    if name not in MODELS:
        raise SettingsError(f"Unknown model {name!r}. Use one of: {', '.join(MODELS)}.")
    return validated(MODELS[name], settings or {}, within=f"model.{name}.")


def blended_models(settings: Settings) -> dict[str, Model]:
    """The models of a build, by signal: the defaults, replaced or joined by those in `models`."""
    made = {
        name: make_model(name, settings.model.get(name))
        for name in (*DEFAULT_MODELS, *settings.models, *settings.model)
    }
    chosen: dict[str, str] = {}
    for name in settings.models:
        if (rival := chosen.setdefault(made[name].signal, name)) != name:
            raise SettingsError(f"Setting 'models': {rival} and {name} are alternatives. Keep one.")
    return {made[name].signal: made[name] for name in (*DEFAULT_MODELS, *settings.models)}
