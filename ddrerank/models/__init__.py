"""One model a file, behind `Model`, found by name in `MODELS`."""

from collections.abc import Mapping
from typing import Any

from ddrerank import extras
from ddrerank.config import Settings, validated
from ddrerank.errors import SettingsError
from ddrerank.models.als import Als
from ddrerank.models.base import Model
from ddrerank.models.frequency import Frequency
from ddrerank.models.gru4rec import Gru4Rec
from ddrerank.models.implicit_rating import ImplicitRating
from ddrerank.models.item2vec import Item2Vec
from ddrerank.models.item_knn import ItemKnn
from ddrerank.models.mf import GradientMf
from ddrerank.models.popular import Popular
from ddrerank.models.sentence import MultilingualSentence, Sentence
from ddrerank.models.session_item_knn import SessionItemKnn
from ddrerank.models.session_knn import SessionKnn
from ddrerank.models.tfidf import TfIdf
from ddrerank.models.transformer import Transformer
from ddrerank.models.user_knn import UserKnn
from ddrerank.models.word2vec import Word2Vec

MODELS: dict[str, type[Model]] = {
    "popular": Popular,
    "frequency": Frequency,
    "implicit_rating": ImplicitRating,
    "tfidf": TfIdf,
    "word2vec": Word2Vec,
    "sentence": Sentence,
    "sentence_multilingual": MultilingualSentence,
    "als": Als,
    "mf": GradientMf,
    "user_knn": UserKnn,
    "item_knn": ItemKnn,
    "session_item_knn": SessionItemKnn,
    "session_knn": SessionKnn,
    "gru4rec": Gru4Rec,
    "transformer": Transformer,
    "item2vec": Item2Vec,
}
DEFAULT_MODELS = ("tfidf", "als", "session_item_knn")


def make_model(name: str, settings: Mapping[str, Any] | None = None) -> Model:
    if name not in MODELS:
        raise SettingsError(f"Unknown model {name!r}. Use one of: {', '.join(MODELS)}.")
    if extra := MODELS[name].extra:
        extras.check(extra, f"The model {name}")
    return validated(MODELS[name], settings or {}, within=f"model.{name}.")


def blended_models(settings: Settings) -> dict[str, Model]:
    """The models of a build, by signal: the defaults, replaced or joined by those in `models`."""
    # This comes first, so that nobody installs an extra for a model that they must then drop.
    chosen: dict[str, str] = {}
    for name in filter(MODELS.__contains__, settings.models):
        if (rival := chosen.setdefault(MODELS[name].signal, name)) != name:
            raise SettingsError(f"Setting 'models': {rival} and {name} are alternatives. Keep one.")
    made = {
        name: make_model(name, settings.model.get(name))
        for name in (*DEFAULT_MODELS, *settings.models, *settings.model)
    }
    return {made[name].signal: made[name] for name in (*DEFAULT_MODELS, *settings.models)}
