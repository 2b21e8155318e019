"""Make the plain form of texts, and carry the lattice's corrections back to the original.

There are three texts: the original; the repaired one, after the steps that correct; and the plain one that the lattice
reads, in which some markup is set aside as well.
"""

import re
import string
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, groupby, islice
from operator import attrgetter

import numpy as np

from hf_firo.engine.clusters.vocabulary import Vocabulary
from hf_firo.engine.corrections import DISGUISE, Correction
from hf_firo.engine.plain.changes import MAX_RUN, Change, word_around
from hf_firo.engine.plain.edits import Edit, Overlap, carried, changed, overlaps, with_changes
from hf_firo.engine.plain.steps import STEPS
from hf_firo.engine.text.characters import code_points
from hf_firo.engine.text.protection import block_characters, protected_characters
from hf_firo.engine.text.words import MAX_TOKEN_LENGTH

__all__ = ["STEPS", "PlainForm", "plain_form"]

_ORDINARY = (string.ascii_letters + string.digits + " \n.,'").encode()
# The plain form reads in these: its own steps tell markup from disguise, and a long run is no hiding place.
_OPEN = {"syntax", "long_runs", "blobs"}


@dataclass
class PlainForm:
    """`texts` are for the lattice. The masks cover them, joined by line feeds."""

    texts: Sequence[str]
    ignored: np.ndarray | None
    # The blocks of code in the original, which a stream knows of. None if `texts` are the original.
    blocks: np.ndarray | None = None
    # From the joined original to the repaired text, and from that to the joined `texts`.
    edits: list[Edit] = field(default_factory=list)
    asides: list[Edit] = field(default_factory=list)
    original: str = ""
    repaired: str = ""
    plain: str = ""

    def restore(self, corrections: list[Correction], top_k: int = 0) -> list[Correction]:
        """The lattice's corrections and the plain form's own, in order, with offsets into the joined original."""
        if self.asides:
            corrections = list(self._around_asides(corrections))
        if not self.edits:
            return corrections
        spans = [(fix["start"], fix["end"]) for fix in corrections] + self._changed_words()
        merged = (
            self._merged(overlap, [corrections[place] for place in overlap.spans if place < len(corrections)], top_k)
            for overlap in overlaps(self.edits, spans)
        )
        return [fix for fix in merged if fix["original"] != fix["replacement"]]

    def _around_asides(self, corrections: list[Correction]) -> Iterator[Correction]:
        """Markup inside a corrected word is written back, as in doesn&#39;t. Only a disguise may lose it."""
        for overlap in overlaps(self.asides, ((fix["start"], fix["end"]) for fix in corrections)):
            if len(overlap.spans) != 1:
                continue
            fix = corrections[overlap.spans[0]]
            signs = {self.plain[a.new_start : a.new_end]: self.repaired[a.start : a.end] for a in overlap.edits}
            if fix["kind"] != DISGUISE and not all(sign.strip() and sign in fix["replacement"] for sign in signs):
                continue
            if signs:
                table = {ord(sign): written for sign, written in signs.items() if len(sign.strip()) == 1}
                fix["replacement"] = fix["replacement"].translate(table)
                for other in fix.get("alternatives", ()):
                    other["replacement"] = other["replacement"].translate(table)
            fix["start"], fix["end"] = overlap.start, overlap.end
            fix["original"] = self.repaired[overlap.start : overlap.end]
            yield fix

    def _changed_words(self) -> list[tuple[int, int]]:
        """The words of the repaired text that hold an edit. A word with several gets one correction."""
        text, words = self.repaired, []
        for (start, end), group in groupby(self.edits, lambda edit: word_around(text, edit.new_start, edit.new_end)):
            edits = list(group)
            is_inside = any(start < edit.new_end and edit.new_start < end for edit in edits)
            if is_inside and edits[-1].end - edits[0].start <= MAX_RUN and text[start:end].isalnum():
                words.append((start, end))
        return words

    def _merged(self, overlap: Overlap, fixes: list[Correction], top_k: int) -> Correction:
        def written(*replacements: str) -> str:
            changes = (Change(fix["start"], fix["end"], text) for fix, text in zip(fixes, replacements, strict=True))
            return changed(self.repaired, changes, overlap.new_start, overlap.new_end)

        kinds = [STEPS[step].kind or DISGUISE for edit in overlap.edits for step in edit.steps]
        kinds += [fix["kind"] for fix in fixes]
        merged: Correction = {
            "start": overlap.start,
            "end": overlap.end,
            "original": self.original[overlap.start : overlap.end],
            "replacement": written(*(fix["replacement"] for fix in fixes)),
            "score": min((fix["score"] for fix in fixes), default=1.0),
            "kind": DISGUISE if DISGUISE in kinds else kinds[0],
        }
        if top_k:
            others = fixes[0].get("alternatives", []) if len(fixes) == 1 else []
            merged["alternatives"] = [{**other, "replacement": written(other["replacement"])} for other in others]
        return merged


def _signs(text: str) -> str:
    """A text without its ordinary characters. This is the one scan that most texts get."""
    return text.encode(errors="surrogatepass").translate(None, _ORDINARY).decode(errors="surrogatepass")


def _gaps(edits: Sequence[Edit]) -> Iterator[Change]:
    """Blanks where much was deleted. No context reaches across them, as none could from one section to the next."""
    for place, group in groupby((edit for edit in edits if edit.new_start == edit.new_end), attrgetter("new_start")):
        if sum(edit.end - edit.start for edit in group) > MAX_TOKEN_LENGTH:
            yield Change(place, place, " " * (MAX_TOKEN_LENGTH + 1))


class _Draft:
    """Joined texts and their masks, as the steps change them."""

    def __init__(self, texts: Sequence[str], text: str, ignored: np.ndarray | None) -> None:
        self.texts, self.text, self.ignored = texts, text, ignored
        self.blocks = block_characters(texts, text)

    def allowed(self, changes: list[Change], what: Collection[str], characters: np.ndarray) -> list[Change]:
        if self.ignored is not None:
            changes = [one for one in changes if not self.ignored[slice(*word_around(self.text, *one[:2]))].any()]
        if not what:
            return changes
        mask = protected_characters(self.texts, self.text, code_points(self.text), characters, what, self.blocks)
        return [one for one in changes if not mask[one.start : one.end].any()] if mask.any() else changes

    def change(self, changes: list[Change]) -> None:
        self.text, self.blocks = changed(self.text, changes), carried(self.blocks, changes)
        self.ignored = None if self.ignored is None else carried(self.ignored, changes)
        lines = iter(self.text.split("\n"))
        self.texts = ["\n".join(islice(lines, text.count("\n") + 1)) for text in self.texts]


def plain_form(
    texts: Sequence[str],
    steps: Collection[str],
    vocabulary: Vocabulary,
    protect: bool,
    protection: Collection[str],
    ignored: np.ndarray | None,
) -> PlainForm:
    """`steps` are keys of `STEPS`. What `ignored` masks is left alone, and with `protect` what `protection` names."""
    original = text = "\n".join(texts)
    signs, draft = _signs(text), None
    edits: list[Edit] = []
    asides: list[Change] = []
    for name, step in STEPS.items():
        if name not in steps or (step.signs and not (signs and re.search(f"[{step.signs}]", signs))):
            continue
        if not (changes := list(step.find(text, vocabulary))):
            continue
        draft = draft or _Draft(texts, text, ignored)
        what = (
            set(protection if protect and step.kind else ()) - _OPEN - ({"addresses"} if step.in_addresses else set())
        )
        changes = draft.allowed(changes, what, vocabulary.characters)
        if not step.kind:
            asides = changes
        elif changes:
            draft.change(changes)
            edits, text, signs = with_changes(edits, changes, name), draft.text, _signs(draft.text)
    if not draft:
        return PlainForm(texts, ignored)
    if asides := _without_overlap([*asides, *_gaps(edits)]):
        draft.change(asides)
    hidden = with_changes([], asides, "asides")
    return PlainForm(draft.texts, draft.ignored, draft.blocks, edits, hidden, original, text, draft.text)


def _without_overlap(changes: list[Change]) -> list[Change]:
    changes.sort()
    ends = accumulate((change.end for change in changes), max, initial=0)
    return [change for change, end in zip(changes, ends, strict=False) if change.start >= end]
