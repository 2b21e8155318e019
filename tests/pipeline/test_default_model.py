"""What users expect of the English model. Its single examples are in tests/examples."""

from pathlib import Path

import hf_firo
from hf_firo.engine.clusters.vocabulary import OFFENSIVE


def test_an_inserted_capital_is_repaired_wherever_it_stands(repair):
    clean = "this wonderful story reaches every audience"
    attacked = [clean[:place] + "Q" + clean[place:] for place in range(1, len(clean)) if clean[place - 1] != " "]
    assert {repair(text, noise="attack") for text in attacked} == {clean}


def test_no_edit_of_an_offensive_word_is_offered_that_word(denoise):
    vocabulary = denoise.tokenizer.lexicon().vocabulary
    offensive = {word for word, flags in zip(vocabulary.words, vocabulary.flags, strict=True) if flags & OFFENSIVE}
    typos = {
        word[:cut] + extra + word[cut + 1 :] for word in offensive for cut in range(len(word)) for extra in ("", "x")
    }
    typos |= {f"the{word}" for word in offensive} | {f"{word[:2]} {word[2:]}" for word in offensive}
    results = denoise(
        [f"you are a {typo} ." for typo in sorted(typos - offensive)], noise_rate=0.3, threshold=0, top_k=20
    )
    fixes = [fix for result in results for fix in result["corrections"] if fix["original"] not in offensive]
    offered = {
        word for fix in fixes for option in (fix, *fix["alternatives"]) for word in option["replacement"].split()
    }
    assert len(offered) > 500
    assert not offered & offensive


def test_size(denoise):
    assert denoise.tokenizer.vocab_size >= 100_000
    sizes = [path.stat().st_size for path in Path(hf_firo.DEFAULT_MODEL).iterdir()]
    assert max(sizes) <= 50_000_000
    assert sum(sizes) <= 75_000_000
