import numpy as np
import pytest

from hf_firo.engine.clusters.members import HUMAN_COST, NONE
from hf_firo.engine.clusters.sounds import sound_keys, sound_rules
from hf_firo.engine.clusters.spelling import letter_codes, spell


def cost(space, written, meant):
    clusters = space.clusters([written], np.array([NONE], dtype=np.int32), np.array([False]))
    return clusters.details[clusters.words[:, 0].tolist().index(space.vocabulary.ids[meant]), HUMAN_COST]


@pytest.mark.parametrize(
    ("meant", "likely", "unlikely"),
    [("gazelle", "gazele", "gazlle"), ("xylophone", "xylofone", "xylokone"), ("marzipan", "marzipam", "marzipaq")],
)
def test_usual_slips_cost_less(denoise, meant, likely, unlikely):
    space = denoise.tokenizer._lexicon.space
    assert cost(space, likely, meant) < cost(space, unlikely, meant)


@pytest.mark.parametrize(
    ("one", "other", "alike"),
    [("phase", "fase", True), ("knot", "nat", True), ("akna", "ana", False), ("ll", "l", True), ("lal", "l", False)],
)
def test_sound_keys(one, other, alike):
    table = letter_codes("abcdefghijklmnopqrstuvwxyz")
    rules = sound_rules([["ph", "f"], ["^kn", "n"], ["a", "."], ["o", "."]], table)
    keys = sound_keys(spell([one, other], table), rules)
    assert (keys[0] == keys[1]) == alike
