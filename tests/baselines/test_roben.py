from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hf_firo.baselines import RobEn, ScRNN
from hf_firo.noise.edits import inner_edits

FREQUENCIES = {"the": 50, "aunt": 3, "ant": 1, "abet": 0.1, "film": 10, "form": 9, "a": 40}


def objective(clusters, frequencies, gamma, alphabet):
    """Written straight from the definition."""
    words = list(frequencies)
    cluster_of = {word: number for number, cluster in enumerate(clusters) for word in cluster}
    vectors, total = dict(zip(words, np.eye(len(words)), strict=True)), 0.0
    for word, frequency in frequencies.items():
        members = clusters[cluster_of[word]]
        centre = np.average([vectors[one] for one in members], 0, [frequencies[one] for one in members])
        read_as = {
            edit if edit in words else max((w for w in words if edit in inner_edits(w, alphabet)), key=frequencies.get)
            for edit in {word, *inner_edits(word, alphabet)}
        }
        total += gamma * frequency * ((vectors[word] - centre) ** 2).sum()
        total += (1 - gamma) * frequency * len({cluster_of[one] for one in read_as})
    return total


@settings(max_examples=25)
@given(st.sets(st.text("abc", max_size=4), min_size=2, max_size=7), st.sampled_from([0.3, 0.6, 0.8]), st.integers(0, 9))
def test_the_clusters_are_those_of_a_plain_greedy_search(inners, gamma, seed):
    shares = np.random.default_rng(seed).random(len(inners)) ** 3
    frequencies = {f"x{inner}y": share for inner, share in zip(sorted(inners), shares, strict=True)}
    clusters = [[word] for word in frequencies]
    while True:
        merged = ([a + b, *(c for c in clusters if c not in (a, b))] for a, b in combinations(clusters, 2))
        best = min([clusters, *merged], key=lambda option: objective(option, frequencies, gamma, "abc"))
        if best is clusters:
            break
        clusters = best
    expected = {word: max(cluster, key=frequencies.get) for cluster in clusters for word in cluster}
    assert RobEn.fit(frequencies, gamma, "abc").encodings == expected


def test_words_become_their_cluster_and_strangers_a_mask():
    [result] = RobEn.fit(FREQUENCIES)("The  ant, a FLIM zebra 12!")
    assert result["denoised_text"] == "The  aunt, a FILM [MASK] 12!"
    assert [fix["original"] for fix in result["corrections"]] == ["ant", "FLIM", "zebra"]
    assert RobEn.fit(FREQUENCIES, gamma=1)("ant")[0]["denoised_text"] == "ant"


def test_it_is_saved_and_loaded(tmp_path):
    roben = RobEn.fit(FREQUENCIES)
    roben.save_pretrained(tmp_path)
    texts = ["fxrm firm anxt", ""]
    assert RobEn.from_pretrained(tmp_path)(texts) == roben(texts)
    with pytest.raises(ValueError, match="Expected a ScRNN"):
        ScRNN.from_pretrained(tmp_path)
    with pytest.raises(FileNotFoundError, match=r"baseline\.json"):
        RobEn.from_pretrained(tmp_path / "other")
