from itertools import product
from random import Random

import numpy as np
import pytest

from hf_firo.engine.clusters.members import NONE
from hf_firo.engine.clusters.spelling import letter_codes, spell
from hf_firo.engine.spans.trie import ROOT, build_trie


def test_the_trie_holds_each_word_and_the_best_prior_below_each_node():
    random = Random(0)
    words = random.sample(sorted({"".join(random.choices("abc", k=random.randint(1, 6))) for _ in range(200)}), 80)
    priors, codes = -np.arange(len(words), dtype=np.float32), letter_codes("abc")
    trie = build_trie(spell(words, codes), np.arange(len(words)), priors)
    for start in map("".join, (letters for size in range(5) for letters in product("abc", repeat=size))):
        below, node = [number for number, word in enumerate(words) if word.startswith(start)], ROOT
        if below:
            for letter in start:
                [node] = (at for at in range(*trie.children[node : node + 2]) if trie.codes[at] == codes[ord(letter)])
            assert trie.best_priors[node] == priors[below].max()
            assert trie.words[node] == (words.index(start) if start in words else NONE)


@pytest.mark.parametrize(
    ("noise", "written", "meant"),
    [
        ("attack", "k1||er", "killer"),
        ("attack", "w*nd*w", "window"),
        ("attack", "o p e n t h e d o o r", "open the door"),
        ("attack", "wodniw", "window"),
        ("ocr", "rnorning", "morning"),
        ("ocr", "su cient", "sufficient"),
        ("ocr", "oods", "floods"),
        ("human", "openthewindwnow", "open the window now"),
    ],
)
def test_the_right_reading_is_a_candidate(denoise, noise, written, meant):
    analysis = denoise.tokenizer.analyse([written], noise=noise)
    words = analysis.lexicon.vocabulary.words
    assert meant in {
        " ".join(words[word] for word in row if word != NONE) for row in analysis.candidates.words.tolist()
    }
