import mmap
import os
import pickle
from pathlib import Path

import pytest

from hf_firo import Denoiser, _cache
from hf_firo.model import structures

TEXTS = ["Le boulangre achete du fromaje.", "le g4rçon préfère le p.o.i.s.s.o.n"]


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(structures, "_MIN_WORDS", 0)
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    return tmp_path / "hf_firo"


def test_mapped_structures_give_the_same_results(french_model, request):
    expected = Denoiser(french_model, noise="attack")(TEXTS)
    request.getfixturevalue("cache")
    for denoise in (Denoiser(french_model), Denoiser(french_model), pickle.loads(pickle.dumps(Denoiser(french_model)))):
        assert isinstance(denoise.model.lexicon.table.base, mmap.mmap)
        assert denoise(TEXTS, noise="attack") == expected


@pytest.mark.parametrize("damage", [lambda data: data[:-9], lambda data: data[:-8] + b"\x7f" * 8])
def test_a_damaged_structure_is_built_again(french_model, cache, damage):
    expected = Denoiser(french_model, noise="attack")(TEXTS)
    files = {path: path.read_bytes() for path in cache.glob("structures-*/*")}
    for path, content in files.items():
        assert os.name == "nt" or not path.stat().st_mode & 0o077
        path.unlink()
        path.write_bytes(damage(content))
    assert Denoiser(french_model, noise="attack")(TEXTS) == expected
    assert len(files) > 3 and files == {path: path.read_bytes() for path in files}


def test_only_a_few_models_are_kept(cache, french_model):
    for number in range(9):
        Path(cache, f"structures-{number}").mkdir(parents=True)
    Denoiser(french_model)
    assert len(list(cache.glob("structures-*"))) == structures._MODELS_KEPT
    assert all(path.exists() for path in _cache.used.values() if path.is_relative_to(cache))
