"""For TextAttack's own command: `--attack-from-file FILE^black_box`, `--dataset-from-file FILE^reviews`.

That command passes no options, so each recipe has its defaults, and the built-in denoiser `noise="attack"`.
"""

from functools import partial

from textattack import Attack
from textattack.attack_recipes import DeepWordBugGao2018, Pruthi2019
from textattack.models.wrappers import ModelWrapper

from hf_firo.attacks import FiroBlackBox, FiroDisguise, FiroExhaustive, FiroNER, FiroWhiteBox, samples
from hf_firo.attacks.command_line import as_tagger, defended
from hf_firo.attacks.entities import add_f1_to_summaries
from hf_firo.noise.disguises import KINDS

reviews = samples.reviews()
entities = samples.entities()


def black_box(model: ModelWrapper) -> Attack:
    return FiroBlackBox.build(defended(model))


def white_box(model: ModelWrapper) -> Attack:
    return FiroWhiteBox.build(defended(model))


def undefended(model: ModelWrapper) -> Attack:
    return FiroBlackBox.build(model)


def disguise(model: ModelWrapper, kinds: str = "all") -> Attack:
    return FiroDisguise.build(defended(model), kinds=kinds)


def disguise_undefended(model: ModelWrapper) -> Attack:
    return FiroDisguise.build(model)


# One kind is chosen by name, as in FILE^disguise_leet.
globals().update({f"disguise_{kind}": partial(disguise, kinds=kind) for kind in KINDS})


def exhaustive(model: ModelWrapper) -> Attack:
    return FiroExhaustive.build(defended(model))


def exhaustive_undefended(model: ModelWrapper) -> Attack:
    return FiroExhaustive.build(model)


def ner(model: ModelWrapper) -> Attack:
    add_f1_to_summaries()
    return FiroNER.build(defended(as_tagger(model)))


def ner_undefended(model: ModelWrapper) -> Attack:
    add_f1_to_summaries()
    return FiroNER.build(as_tagger(model))


def pruthi(model: ModelWrapper) -> Attack:
    return Pruthi2019.build(defended(model))


def deepwordbug(model: ModelWrapper) -> Attack:
    return DeepWordBugGao2018.build(defended(model))
