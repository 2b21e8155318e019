"""Tell a corpus's new words from its typos.

For a spelling that is used c times, and a commoner word near it that is used n times, the log-odds of a typo are

    log(P(c slips by chance) + P(c slips by habit)) - log(share of such changes that make a word) + other evidence

Chance slips are geometric with the mean r n p, where r is the noise rate and p the chance of this very slip. A habit,
such as `ibuprofin`, is as likely to take a thousandth of a word's uses as a tenth, but seldom takes more.
"""

import math
from collections.abc import Container, Sequence
from typing import NamedTuple

import numpy as np

from hf_firo.adaptation.analogies import Analogies
from hf_firo.adaptation.company import Neighbours, case_likeness
from hf_firo.adaptation.counting import Tally
from hf_firo.engine.clusters.edit_costs import STEPS_PER_NAT
from hf_firo.engine.clusters.members import DISTANCE, HUMAN_COST, LISTED, MARKS, NONE, SAME_SOUND, UNIFORM_COST
from hf_firo.engine.clusters.vocabulary import SETTLED, WRITABLE
from hf_firo.engine.features.counts import CAPITALISED, LOG_PRIOR, TRIGRAM
from hf_firo.engine.features.lexicon import Lexicon
from hf_firo.engine.features.searched import unknown_words
from hf_firo.engine.features.unknown_words import ATTESTED
from hf_firo.engine.settings import DEFAULT_NOISE_RATE
from hf_firo.engine.text.words import LOWER, MIXED, UPPER

# The flags of a word that a model knows well.
WELL_KNOWN = WRITABLE | SETTLED
# Beside each slip that follows the rules of spelling, this many follow none.
_UNIFORM_SLIPS = 0.5
_HABITS_PER_WORD, _HABIT_SHARE = 0.01, 0.25
_LEAST_ANALOGY, _ANALOGY_WEIGHT = 0.002, 1.4
# Texts repeat themselves, so uses are not independent, and what their company says is capped.
_MAX_LIKENESS = 16.0
# A word with a usual ending is a form of it, unless it has less than this share of its uses.
_INFLECTED_SHARE = 0.003
# A word that only the corpus vouches for may be the wrong spelling itself, unless it is this many times as common.
_FAR_COMMONER = 8
_CHUNK_WORDS = 10_000


class Evidence(NamedTuple):
    log_uses: float
    log_length: float
    company: float
    attested: float  # how common the spelling is in the model's frequency lists
    far: float  # several edits, and another sound
    two_words: float
    acronym: float
    listed: float  # the model knows it as a misspelling


# A logistic regression on ten technical corpora with planted typos, rounded. The last three weights are priors.
_WEIGHTS = Evidence(1.2, 2.0, company=0.23, attested=-2.0, far=-2.5, two_words=-3.0, acronym=-3.0, listed=4.0)


def _log_slips(uses: int, source_uses: float, chance: float) -> float:
    mean = DEFAULT_NOISE_RATE * source_uses * chance
    by_chance = uses * math.log(mean) - (uses + 1) * math.log1p(mean)
    by_habit = _HABITS_PER_WORD * chance / uses / (1 + (uses / source_uses / _HABIT_SHARE) ** 3)
    return float(np.logaddexp(by_chance, math.log(by_habit)))


class _Judge:
    def __init__(self, base: Lexicon, lexicon: Lexicon, tally: Tally) -> None:
        self._words, self._statistics = lexicon.vocabulary.words, lexicon.counts.words
        self._cases, self.uses = tally.cases, tally.uses
        self._is_acronym = 2 * tally.cases[:, UPPER] > tally.cases[:, LOWER:].sum(1)
        # A writer may never once get a word right, so it counts at least half as often as the model expects it.
        self._source_uses = np.maximum(self.uses, self.uses.sum() * np.exp(self._statistics[:, LOG_PRIOR]) / 2)
        bigrams = tally.ngrams.only(tally.ngrams.keys < TRIGRAM)
        self._before, self._after = (Neighbours(bigrams, len(self.uses), after) for after in (False, True))
        self._is_vouched = np.pad(base.vocabulary.flags & WELL_KNOWN != 0, (0, len(self._words) - len(base.vocabulary)))
        self._suffixes = base.settings["suffixes"]
        self._analogies = Analogies(self._words[word] for word in base.space.writable.tolist())

    def _company(self, word: int, first: int, last: int) -> float:
        sides = self._before.likeness(word, first) + self._after.likeness(word, last)
        case = case_likeness(
            self._cases[word, LOWER:], self._cases[first, LOWER:], self._statistics[first, CAPITALISED]
        )
        return float(np.clip([sides, case], -_MAX_LIKENESS, _MAX_LIKENESS).sum())

    def typo_odds(self, word: int, source: list[int], details: list[int], attested: float) -> float:
        """The log-odds that `word` is a typo of the one or two words `source`; or -inf, if they are far below 0."""
        uses, first, last = int(self.uses[word]), source[0], source[-1]
        source_uses = self._after.counts(first, np.array([last]))[0] + 0.01 if source[1:] else self._source_uses[first]
        if any(not self._is_vouched[part] and self.uses[part] < _FAR_COMMONER * uses for part in source):
            return -math.inf
        if self._is_acronym[word] and not self._is_acronym[first]:
            return -math.inf
        is_inflected = any(self._words[first] + suffix == self._words[word] for suffix in self._suffixes)
        if is_inflected and uses > _INFLECTED_SHARE * source_uses and not details[MARKS] & LISTED:
            return -math.inf
        # A clipped word, such as `cyclin`, may be listed and still be a word of its own.
        is_listed = bool(details[MARKS] & LISTED) and not self._words[first].startswith(self._words[word])
        if is_listed:
            source_uses = max(source_uses, uses / _HABIT_SHARE)
        human, uniform = (math.exp(-details[cost] / STEPS_PER_NAT) for cost in (HUMAN_COST, UNIFORM_COST))
        evidence = Evidence(
            log_uses=math.log(uses),
            log_length=math.log(len(self._words[word])),
            company=2 * _MAX_LIKENESS,
            attested=attested,
            far=details[DISTANCE] > 1 and not details[MARKS] & SAME_SOUND,
            two_words=len(source) > 1,
            acronym=self._is_acronym[word],
            listed=is_listed,
        )
        odds = _log_slips(uses, source_uses, human + _UNIFORM_SLIPS * uniform) - math.log(_LEAST_ANALOGY)
        # Company and analogies take long to find, so each is first taken at its most damning.
        if odds + np.dot(_WEIGHTS, evidence) < 0:
            return -math.inf
        odds += np.dot(_WEIGHTS, evidence._replace(company=self._company(word, first, last)))
        if odds < 0 or len(source) > 1 or evidence.listed:
            return odds
        share = self._analogies.share(self._words[first], self._words[word])
        return odds - _ANALOGY_WEIGHT * math.log1p(share / _LEAST_ANALOGY)


def find_typos(
    base: Lexicon, lexicon: Lexicon, tally: Tally, suspects: Sequence[str], rejected: Container[str]
) -> dict[str, str]:
    """The suspects that are typos, with what each stands for. `lexicon` has them, and the `rejected`, as words."""
    judge, ids, words = _Judge(base, lexicon, tally), lexicon.vocabulary.ids, lexicon.vocabulary.words
    # Capitals inside a word are put there on purpose. The commonest come first, as only a right word has typos.
    suspects = [word for word in suspects if 2 * tally.cases[ids[word], MIXED] <= judge.uses[ids[word]]]
    suspects.sort(key=lambda word: (-judge.uses[ids[word]], word))
    unproven, typos = set(suspects), {}
    for start in range(0, len(suspects), _CHUNK_WORDS):
        chunk = suspects[start : start + _CHUNK_WORDS]
        starts, members, details = unknown_words(lexicon, chunk).clusters(lexicon)
        for place, (word, attested) in enumerate(
            zip(chunk, unknown_words(base, chunk).features[:, ATTESTED], strict=True)
        ):
            best = 0.0
            for row in range(starts[place], starts[place + 1]):
                source = [part for part in members[row].tolist() if part != NONE]
                if any(words[part] in unproven or words[part] in rejected for part in source):
                    continue
                if (odds := judge.typo_odds(ids[word], source, details[row].tolist(), float(attested))) > best:
                    best, typos[word] = odds, " ".join(words[part] for part in source)
            if word not in typos:
                unproven.remove(word)
    return typos
