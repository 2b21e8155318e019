import subprocess
import sys
from random import Random

import numpy as np
import pytest
from rapidfuzz import process
from rapidfuzz.distance import OSA

from hf_firo import DEFAULT_MODEL, FiroTokenizer
from hf_firo.engine.clusters.vocabulary import WRITABLE
from hf_firo.engine.features.lexicon import _OBSCURE_LOG_PRIOR as OBSCURE_LOG_PRIOR
from hf_firo.noise.edits import random_edit


def check_against_brute_force(space, edits, count):
    words, alphabet, random = space.vocabulary.words, space.vocabulary.alphabet, Random(edits)
    writable = np.flatnonzero(space.flags & WRITABLE)
    queries = ["a", "zq", "x" * 30]
    for word in random.choices(writable[:20_000], k=count):
        query = words[word]
        for _ in range(random.randint(0, 3)):
            query = random_edit(query, alphabet, random) if len(query) > 1 else query
        queries.append(query)
    distances = process.cdist(queries, [words[word] for word in writable], scorer=OSA.distance, dtype=np.uint8)
    assert (distances <= edits).sum() > count / 2
    for query, found, row in zip(queries, space.within(queries, edits, limit=4000), distances, strict=True):
        is_sure = (row <= 1) | (space.log_priors[writable] >= OBSCURE_LOG_PRIOR)
        assert set(writable[is_sure & (row <= edits)]) <= set(found[found >= 0]) <= set(writable[row <= edits]), query


@pytest.mark.parametrize("edits", [1, 2])
def test_index_agrees_with_brute_force(denoise, edits):
    check_against_brute_force(denoise.tokenizer._lexicon.space, edits, 600)


def test_index_agrees_with_brute_force_on_accented_letters(french_model):
    check_against_brute_force(FiroTokenizer.from_pretrained(french_model)._lexicon.space, 2, 300)


def test_index_agrees_in_a_second_process_that_loads_the_compiled_code(denoise):
    denoise("Compile teh code first.")
    subprocess.run([sys.executable, __file__], check=True)


if __name__ == "__main__":
    from hf_firo.engine.clusters.index import search

    check_against_brute_force(FiroTokenizer.from_pretrained(DEFAULT_MODEL)._lexicon.space, 2, 300)
    assert search.stats.cache_hits
