"""The engine. `Engine.read` follows a text all the way, and docs/model.md defines the terms."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hf_firo.engine.corrections import Correction, Denoised, Suggestion, apply_corrections, shift
from hf_firo.engine.features.analysis import Analysis, analyse
from hf_firo.engine.features.lexicon import Lexicon
from hf_firo.engine.inspection.findings import add_findings
from hf_firo.engine.lattice.choice import as_correction, choose_corrections
from hf_firo.engine.lattice.lattice import Lattice
from hf_firo.engine.lattice.suggestions import LEAST_CHANCE, likeliest_paths
from hf_firo.engine.noises import Noise, noise_for
from hf_firo.engine.plain.form import PlainForm, plain_form
from hf_firo.engine.priors import Priors, add_priors
from hf_firo.engine.settings import Settings
from hf_firo.engine.text.protection import matched_characters
from hf_firo.engine.text.sections import SECTION_LENGTH, Section, sections, slices
from hf_firo.engine.verdicts import obey

# Gives each candidate of an analysis its logit.
Scorer = Callable[[Analysis], np.ndarray]
# Several paths may spell one text, and a verdict may reject some.
_PATHS_PER_TEXT = 4


@dataclass(frozen=True)
class Engine:
    """One model under one choice of settings. It keeps no state, so threads may share it."""

    lexicon: Lexicon  # with the user's own words
    priors: Priors
    score: Scorer
    settings: Settings
    reads_letters: bool = False

    @cached_property
    def noise(self) -> Noise:
        return noise_for(self.settings.noise, self.settings.noise_rate, self.lexicon.without_readers)

    @property
    def joins_lines(self) -> bool:
        return "line_breaks" in self.noise.readers

    def read(self, texts: Sequence[str], ignored: np.ndarray | None) -> tuple[PlainForm, Lattice, list[Correction]]:
        """The corrections' offsets index the texts joined by line feeds, as does the mask `ignored`."""
        settings, noise = self.settings, self.noise
        # 1. The plain form undoes what moves the bounds of tokens, such as invisible characters.
        form = plain_form(texts, noise.plain, self.lexicon.vocabulary, settings.protect, noise.protect, ignored)
        # 2. The readers propose edges for its tokens, and the doubtful ones are described.
        analysis = self.analyse(form.texts, form.ignored, form.blocks)
        # 3. The network and the priors weigh the edges, and the sum over all paths gives their chances.
        lattice = Lattice(analysis, self.score(analysis) if len(analysis.spans) else np.empty(0, dtype=np.float32))
        # 4. The threshold and the vetoes remove edges. The best path through the others is the result.
        threshold = noise.threshold if settings.threshold is None else settings.threshold
        corrections = form.restore(choose_corrections(lattice, threshold, settings.top_k), settings.top_k)
        return form, lattice, obey(settings.reviewed, corrections)

    def analyse(
        self, texts: Sequence[str], ignored: np.ndarray | None = None, blocks: np.ndarray | None = None
    ) -> Analysis:
        analysis = analyse(
            self.lexicon,
            texts,
            self.noise,
            protect=self.settings.protect,
            ignored=ignored,
            blocks=blocks,
            letters=self.reads_letters,
            # A rescorer can raise an unlikely candidate.
            quick=self.settings.rescorer is None and not self.lexicon.settings.get("thorough"),
        )
        if len(analysis.spans):
            add_priors(analysis, self.priors[self.noise.name])
        return analysis

    def correct_section(self, section: Section, ignored: np.ndarray | None) -> list[Correction]:
        """The corrections that start in a section's own part, with offsets into its text."""
        *_, corrections = self.read([section.text], ignored)
        return [correction for correction in corrections if section.start <= correction["start"] < section.end]

    def correct(self, texts: Sequence[str]) -> list[Denoised]:
        """A result for each text. Memory grows with their total length, unless there is only one."""
        ignored = None
        if self.settings.ignore:
            masks = [np.append(matched_characters(text, self.settings.ignore), False) for text in texts]
            ignored = np.concatenate(masks)[:-1]
        if len(texts) == 1 and len(texts[0]) > SECTION_LENGTH:
            results = _by_text(texts, self._correct_long(texts[0], ignored))
        else:
            results = _by_text(texts, self.read(texts, ignored)[-1])
        if self.settings.inspect:
            add_findings(texts, results, self.lexicon, self.noise.plain)
        return results

    def suggest(self, text: str, count: int) -> list[Suggestion]:
        """The likeliest readings of a short text, but for the one that `correct` gives."""
        ignored = matched_characters(text, self.settings.ignore) if self.settings.ignore else None
        form, lattice, chosen = self.read([text], ignored)
        chances: defaultdict[str, float] = defaultdict(float)
        for chance, path in likeliest_paths(lattice, _PATHS_PER_TEXT * (count + 1)):
            corrections = form.restore(list(map(as_correction, path)))
            if chance >= LEAST_CHANCE and obey(self.settings.reviewed, corrections) == corrections:
                chances[apply_corrections(text, corrections)] += chance
        chances.pop(apply_corrections(text, chosen), None)
        ranked = sorted(chances, key=chances.__getitem__, reverse=True)
        return [{"text": reading, "score": round(chances[reading], 4)} for reading in ranked[:count]]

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
