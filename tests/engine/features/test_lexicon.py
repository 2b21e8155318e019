import pickle

import numpy as np
from transformers import AutoTokenizer

from hf_firo.engine.features.columns import CANDIDATE_FEATURES, WORD_FEATURES


def test_a_folds_lexicon_keeps_its_counts_in_another_process(french_model):
    lexicon = AutoTokenizer.from_pretrained(french_model).lexicon()
    fold = lexicon.with_counts(lexicon.counts._replace(ngrams=np.zeros_like(lexicon.counts.ngrams)), np.arange(4, 20))
    copy = pickle.loads(pickle.dumps(fold))
    assert lexicon.counts.ngrams.any()
    assert not copy.counts.ngrams.any()
    assert np.array_equal(copy.table, fold.table)


def test_a_users_words_reach_another_process(french_model):
    lexicon = AutoTokenizer.from_pretrained(french_model).lexicon(["Zorbulatrix"])
    assert list(pickle.loads(pickle.dumps(lexicon)).own_ids) == ["zorbulatrix"]


def test_a_models_config_names_the_columns_that_the_engine_fills(denoise):
    inputs, config = denoise.tokenizer.analyse(["Teh cat sat."]).inputs, denoise.model.config
    assert config.word_features == list(WORD_FEATURES[: inputs["word_features"].shape[1]])
    assert config.candidate_features == list(CANDIDATE_FEATURES[: inputs["candidate_features"].shape[1]])
    assert inputs["candidate_features"][0, config.candidate_features.index("keeps")] == 1
