from pathlib import Path

import numpy as np

from hf_firo import DEFAULT_MODEL
from hf_firo.engine.features.analysis import analyse
from hf_firo.engine.noises import HUMAN
from hf_firo.model.folder import load_lexicon
from hf_firo.noise.corruption import Slip
from hf_firo.training.labels import labels_of
from hf_firo.training.preparation import lexicon_files


def test_labels_are_int64_where_numpy_defaults_to_int32(monkeypatch):
    analysis = analyse(load_lexicon(*lexicon_files(Path(DEFAULT_MODEL))), ["Teh cat sat."], HUMAN)
    where = np.where
    monkeypatch.setattr(np, "where", lambda *arguments: where(*arguments).astype(np.int32))  # numpy 1 on Windows
    assert labels_of(analysis, []).dtype == np.int64


def test_a_misspelt_stem_before_a_clitic_has_the_right_stem_for_its_label(denoise):
    analysis = denoise.tokenizer.analyse(["goverment's"])
    [label] = labels_of(analysis, [Slip(0, 11, "government's")])
    assert analysis.lexicon.spelling(analysis.candidates.words[label, 0]) == "government"
