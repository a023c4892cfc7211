"""The models of this run, loaded when first needed. numpy is not imported until then."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from retro.confront.models import hub
from retro.core.config.schema import ModelsConfig
from retro.core.store import MODEL_RESULTS
from retro.core.workspace import Workspace

if TYPE_CHECKING:
    from retro.confront.models.similarity import Similarity
    from retro.confront.models.weights import Array
    from retro.confront.pair_model import PairModel

Setting = tuple[Path, ModelsConfig]


class Models(NamedTuple):
    similarity: "Similarity"
    pairs: "PairModel"


# A run confronts several times, and should load, or fail and say so, once.
_models: dict[Setting, Models | None] = {}
_similarities: dict[Setting, "Similarity"] = {}


def load_models(ws: Workspace) -> Models | None:
    """Downloads them if need be. None, after a notice, where they can't be had."""
    setting = ws.user.cache, ws.config.models
    if setting not in _models:
        try:
            _models[setting] = _load(ws)
        except hub.Unavailable as cause:
            ws.notify(f"No model: {cause}. Judging on words alone, so verdicts are unsure.")
            _models[setting] = None
    return _models[setting]


def embed(ws: Workspace, texts: Sequence[str]) -> "Array | None":
    """A unit vector for each text, from the small model alone. None, after a notice, without it."""
    try:
        return _similarity(ws).vectors(texts)
    except hub.Unavailable as cause:
        ws.notify(f"No model: {cause}. Themes show only what was said in the same words.")
        return None


def similarity_on_disk(ws: Workspace) -> "Similarity | None":
    """The small model, where it is there already."""
    return _similarity(ws) if hub.on_disk(ws, hub.EMBEDDER) else None


def _load(ws: Workspace) -> Models:
    similarity, folder = _similarity(ws), hub.obtain(ws, hub.PAIR_MODEL)
    from retro.confront.pair_model import PairModel

    return Models(similarity, PairModel(folder, similarity.cache, ws.progress))


def _similarity(ws: Workspace) -> "Similarity":
    setting = ws.user.cache, ws.config.models
    if setting not in _similarities:
        folder = hub.obtain(ws, hub.EMBEDDER)
        from retro.confront.models.cache import ResultCache
        from retro.confront.models.minilm import MiniLM
        from retro.confront.models.similarity import Similarity

        with ws.waiting("Loading the local models"):
            model = MiniLM(folder)
        _similarities[setting] = Similarity(model, ResultCache(MODEL_RESULTS.path(ws.user)), ws.progress)
    return _similarities[setting]
