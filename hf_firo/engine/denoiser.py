"""The engine. A text goes through it in the three steps of `Engine.find_corrections`.

docs/model.md defines the terms: token, doubt, candidate, cluster and the others.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from hf_firo.engine.calibration import Calibration, calibrate
from hf_firo.engine.corrections import Correction, Denoised, apply_corrections, shift
from hf_firo.engine.features.analysis import Analysis, analyse
from hf_firo.engine.features.lexicon import Lexicon
from hf_firo.engine.output.choice import choose_corrections
from hf_firo.engine.settings import HUMAN, NOISES, OCR, Settings
from hf_firo.engine.text.protection import matched_characters
from hf_firo.engine.text.sections import SECTION_LENGTH, Section, sections, slices
from hf_firo.engine.verdicts import obey

# Gives each candidate of an analysis its logit.
Scorer = Callable[[Analysis], np.ndarray]


@dataclass(frozen=True)
class Engine:
    """One model under one choice of settings. It keeps no state, so threads may share it."""

    lexicon: Lexicon  # with the user's own words
    calibration: Calibration
    score: Scorer
    settings: Settings
    window: int | None  # how many tokens `score` reads on each side of a doubt; None if there is no bound
    reads_letters: bool = False

    @property
    def joins_lines(self) -> bool:
        """Whether a word that a hyphen breaks at a line end is put together again."""
        return self.settings.noise == NOISES[OCR]

    def find_corrections(self, texts: Sequence[str], ignored: np.ndarray | None = None) -> list[Correction]:
        """Offsets index the texts joined by line feeds, as does the mask `ignored`."""
        # 1. Cut the text into tokens, find the doubts, and list and describe each doubt's candidates.
        analysis = self.analyse(texts, ignored)
        # 2. The network scores the candidates. 3. The likeliest changes become corrections.
        return obey(self.settings.reviewed, self.decide(analysis))

    def analyse(self, texts: Sequence[str], ignored: np.ndarray | None = None) -> Analysis:
        channel, protect = self.settings.channel(), self.settings.protect
        # A rescorer can raise an unlikely candidate, and an attacker who tries every edit will find one.
        is_searched = self.window is None or (channel.noise == HUMAN and channel.attack > 0)
        quick = self.lexicon.reads_spans and not is_searched
        analysis = analyse(
            self.lexicon, texts, channel, protect=protect, ignored=ignored, letters=self.reads_letters, quick=quick
        )
        return calibrate(analysis, self.calibration)

    def decide(self, analysis: Analysis) -> list[Correction]:
        logits = self.score(analysis) if len(analysis.spans) else np.empty(0, dtype=np.float32)
        return choose_corrections(analysis, logits, self.settings.least_score(), self.settings.top_k)

    def correct_section(self, section: Section, ignored: np.ndarray | None) -> list[Correction]:
        """The corrections that start in a section's own part, with offsets into its text."""
        corrections = self.find_corrections([section.text], ignored)
        return [correction for correction in corrections if section.start <= correction["start"] < section.end]

    def correct(self, texts: Sequence[str]) -> list[Denoised]:
        """A result for each text. Memory grows with their total length, unless there is only one."""
        ignored = None
        if self.settings.ignore:
            masks = [np.append(matched_characters(text, self.settings.ignore), False) for text in texts]
            ignored = np.concatenate(masks)[:-1]
        if len(texts) == 1 and len(texts[0]) > SECTION_LENGTH:
            return _by_text(texts, self._correct_long(texts[0], ignored))
        return _by_text(texts, self.find_corrections(texts, ignored))

    def _correct_long(self, text: str, ignored: np.ndarray | None) -> list[Correction]:
        corrections = []
        for section in sections(slices(text), self.joins_lines):
            places = np.arange(section.offset, section.offset + len(section.text))
            found = self.correct_section(section, None if ignored is None else ignored[places])
            corrections += [shift(correction, section.offset) for correction in found]
        return corrections


def _by_text(texts: Sequence[str], corrections: list[Correction]) -> list[Denoised]:
    results: list[Denoised] = []
    pending, offset = corrections[::-1], 0
    for text in texts:
        own, end = [], offset + len(text)
        while pending and pending[-1]["start"] < end:
            own.append(shift(pending.pop(), -offset))
        results.append({"denoised_text": apply_corrections(text, own) if own else text, "corrections": own})
        offset = end + 1
    return results
