"""Contractions with a mistyped or late apostrophe: didn;t, doesnt'. The scanner finds them, as one token."""

from hf_firo.engine.corrections import TYPO
from hf_firo.engine.readers.scene import Scene
from hf_firo.engine.text.words import MENDED


def read_apostrophes(scene: Scene) -> None:
    for token, written in scene.words(scene.tokens.kinds == MENDED).items():
        scene.settle(token, scene.tokens.ids.item(token), written, TYPO)
