"""The numpy encoders give what transformers gives, and their results are cached.

`reference.json` is written by benchmarks/training/confront/reference.py.
"""

import json
from pathlib import Path

import numpy as np

from retro.confront.models import hub
from retro.confront.models.cache import ResultCache
from retro.confront.models.deberta import Deberta, PairTokenizer
from retro.confront.models.minilm import MiniLM
from retro.confront.models.weights import widened

REFERENCE = json.loads(Path(__file__).with_name("reference.json").read_text("utf-8"))


def test_minilm_matches_the_reference(project, small_model):
    model = MiniLM(hub.obtain(project.workspace(), hub.EMBEDDER))
    means = [encoded.states.mean(0) for encoded in model.encode([rule for rule, _ in REFERENCE["pairs"]])]
    np.testing.assert_allclose(np.array(means)[:, :: REFERENCE["stride"]], REFERENCE["minilm"], atol=2e-3)


def test_deberta_matches_the_reference(project, models):
    folder = hub.obtain(project.workspace(), hub.PAIR_MODEL)
    tokenize = PairTokenizer(folder)
    tokens = [tokenize(*pair) for pair in REFERENCE["pairs"]]
    states = Deberta(folder, {}).pooled_states(tokens, [REFERENCE["layer"]])
    np.testing.assert_allclose(states[:, 0, :, :: REFERENCE["stride"]], REFERENCE["deberta"], atol=1e-2)


def test_every_finite_half_float_is_widened_exactly():
    halves = np.arange(1 << 16, dtype=np.uint16).view(np.float16)
    finite = halves[np.isfinite(halves)]
    np.testing.assert_array_equal(widened(finite), finite.astype(np.float32))


def test_each_text_is_computed_once_and_a_damaged_cache_only_costs_time(tmp_path):
    path, computed = tmp_path / "cache.sqlite", []

    def compute(texts):
        computed.extend(texts)
        yield [np.array([len(text)]) for text in texts]

    def lengths(*texts):
        return [vector[0] for vector in ResultCache(path).get("length", texts, compute)]

    assert lengths("first", "other rule", "first") == [5, 10, 5]
    assert lengths("other rule", "new") == [10, 3]
    assert computed == ["first", "other rule", "new"]
    assert b"other rule" not in path.read_bytes()

    path.write_bytes(b"not a database" * 100)
    assert lengths("new") == lengths("new") == [3]
    assert computed[3:] == ["new"]
