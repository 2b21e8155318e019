"""Put noise into text, and remember what was there."""

import math
from collections.abc import Callable, Sequence
from random import Random
from typing import NamedTuple

import numpy as np

from hf_firo.engine.clusters.edit_costs import STEPS_PER_NAT
from hf_firo.engine.clusters.members import ABUSE, HUMAN_COST, LISTED, MARKS, NONE
from hf_firo.engine.features.counts import CAPITALISED, ID_BITS, LOG_PRIOR
from hf_firo.engine.features.lexicon import Lexicon
from hf_firo.engine.features.page import tokenize
from hf_firo.engine.text.casing import styled_like
from hf_firo.engine.text.characters import fold
from hf_firo.engine.text.words import BOUNDARY, LOWER, PLAIN, UNKNOWN, UPPER
from hf_firo.noise.edits import EDITS, random_edit
from hf_firo.noise.known_slips import LISTED_SHARE, KnownSlips, draw, slip_weights
from hf_firo.noise.rules import SpellingRules

# Shares of a person's ordinary slips. The rest follow the learned rules.
_KINDS = {"other_word": 0.10, "split": 0.08, "stretch": 0.008, "uniform": 0.06, "next_key": 0.03, "by_ear": 0.05}
_QUERY_KINDS = {"other_word": 0.05, "split": 0.03, "stretch": 0.001, "uniform": 0.3, "next_key": 0.12, "by_ear": 0.06}
_MAX_RULES = 4
# The shape of the gamma distribution of writers' rates. At 1 it would be exponential.
_EVENNESS = 0.8
# Weak spellers also leave off endings: the share of their misspellings of a longer form that start from the shorter.
_BARE_STEM_SHARE = 0.06
# How prone a word is to run into the next, relative to the noise rate. Words of one or two letters are twice so.
_RUN_TOGETHER = 0.04
# Of those: the shares with the space a letter off, with one more word, with a slip as well, and with a letter for it.
_SHIFTED, _RUNS_FURTHER, _ALSO_MISSPELT, _MISSED_SPACE_BAR = 0.15, 0.2, 0.08, 0.22
# People leave spaces out of queries far more often than out of prose.
_RUNS_IN_QUERIES = 2.5
# Writers take care over names, and a wrong acronym or obscure name is mostly past repair.
_NAME_CARE, _OBSCURE_CARE, _FAMILIAR_LOG_PRIOR = 0.4, 0.2, -11.5
_ATTACK_WEIGHT, _SECOND_ATTACK_EDIT = 1.1, 0.03
# An attacker who searches is as likely to hit on any edit as on any other, and prefers those that make another word.
_SEARCHING_SHARE, _SEARCHED_EDITS = 0.75, 6


class Slip(NamedTuple):
    start: int
    end: int
    right: str  # folded; two words have a space between


class Corrupter:
    def __init__(
        self,
        lexicon: Lexicon,
        rules: SpellingRules,
        known: KnownSlips,
        by_ear: Callable[[str, Random], str] | None = None,
        capitalised_nouns: bool = False,
    ) -> None:
        self._by_ear, self._capitalised_nouns = by_ear, capitalised_nouns
        self._lexicon, self._rules, self._known = lexicon, rules, known
        self._alphabet = lexicon.vocabulary.alphabet
        self._extra_weights = np.array([sum(known.extra.get(word, {}).values()) for word in lexicon.vocabulary.words])
        ids, phrases = lexicon.vocabulary.ids, {**known.usual, **known.extra}
        self._phrases = {
            ids[right.split(" ")[0]] << ID_BITS | ids[right.split(" ")[1]]: options
            for right, options in phrases.items()
            if " " in right
        }
        self._kinds, self._query_kinds = (
            kinds | {"rules": 1 - sum(kinds.values())} for kinds in (_KINDS, _QUERY_KINDS)
        )
        self._keys, self._space_keys = lexicon.settings["keyboard"], lexicon.settings.get("space_keys", "")

    def corrupt(
        self,
        lines: Sequence[str],
        rate: float,
        attack: float,
        random: Random,
        protect: bool = True,
        queries: bool = False,
        uneven: bool = False,
    ) -> tuple[str, list[Slip]]:
        """Get about the share `rate` of words wrong, and the share `attack` of those by uniform edits.

        If `uneven`, each line has a writer of its own, and a few careless ones make most of the slips.
        """
        text, _, tokens, *_ = tokenize(self._lexicon, lines, protect)
        lengths, plain = tokens.ends - tokens.starts, tokens.kinds == PLAIN
        log_priors, capitalised = self._lexicon.counts.words[tokens.ids][:, [LOG_PRIOR, CAPITALISED]].T
        is_name = tokens.cases == UPPER if self._capitalised_nouns else capitalised > 0.5
        is_obscure = is_name & ((log_priors < _FAMILIAR_LOG_PRIOR) | (tokens.cases == UPPER))
        is_obscure |= tokens.ids == UNKNOWN
        care = np.where(is_name, _NAME_CARE, 1.0) * np.where(is_obscure, _OBSCURE_CARE, 1.0)
        # Nobody proofreads a query, and a name is as hard to spell as any word.
        care, kinds = (np.sqrt(np.sqrt(care)), self._query_kinds) if queries else (care, self._kinds)
        pairs = (tokens.ids.astype(np.int64) << ID_BITS | np.roll(tokens.ids, -1)).tolist()
        runs_on = _RUN_TOGETHER * np.where(queries, _RUNS_IN_QUERIES, 1 + (lengths <= 2))
        phrase_weights = [sum(self._phrases[pair].values()) if pair in self._phrases else 0 for pair in pairs]
        weights = (
            attack * _ATTACK_WEIGHT * np.where(lengths > 2, 1.0, 0.5),
            (1 - attack) * care * slip_weights(lengths, log_priors),
            (1 - attack) * self._extra_weights[tokens.ids],
            (1 - attack) * (runs_on + phrase_weights),
        )
        generator, bounds = np.random.default_rng(random.getrandbits(64)), np.cumsum(weights, axis=0) * plain * rate
        if uneven:
            line_ids = np.cumsum(tokens.ids == BOUNDARY)
            bounds *= generator.gamma(_EVENNESS, 1 / _EVENNESS, line_ids[-1] + 1)[line_ids]
        bounds /= np.maximum(bounds[-1] / 0.9, 1)
        causes = (generator.random(len(lengths)) >= bounds).sum(0)
        starts, ends = tokens.starts.tolist(), tokens.ends.tolist()
        can_absorb_next = np.roll(plain & (tokens.cases == LOWER) & (causes == len(weights)), -1)

        changes = []
        for token in np.flatnonzero(causes < len(weights)).tolist():
            start, end, cause = starts[token], ends[token], causes[token]
            word = fold(text[start:end])
            if cause == 0:
                wrong = self._attack(word, random)
            elif cause == 2:
                wrong = draw(self._known.extra[word], random)
            elif cause == 1:
                wrong = self._slip(word, draw(kinds, random), random)
            elif can_absorb_next[token] and text[end : starts[token + 1]] == " ":
                last = token + 1
                while random.random() < _RUNS_FURTHER * (last - token) ** 1.5 and last - token < 5:
                    if not can_absorb_next[last] or text[ends[last] : starts[last + 1]] != " ":
                        break
                    last += 1
                end = ends[last]
                joined = {self._run_together(fold(text[start:end]).split(" "), random): runs_on[token]}
                wrong = draw(joined | (self._phrases.get(pairs[token], {}) if last == token + 1 else {}), random)
            else:
                continue
            changes.append((start, end, wrong))
        return _apply(text, changes)

    def corrupt_as_in_paper(self, lines: Sequence[str], random: Random) -> tuple[str, list[Slip]]:
        """One inner edit in every word of more than three letters."""
        text, _, tokens, *_ = tokenize(self._lexicon, lines)
        chosen = (tokens.kinds == PLAIN) & (tokens.ends - tokens.starts > 3)
        changes = []
        for start, end in zip(tokens.starts[chosen].tolist(), tokens.ends[chosen].tolist(), strict=True):
            word = fold(text[start:end])
            changes.append((start, end, word[0] + random_edit(word[1:-1], self._alphabet, random) + word[-1]))
        return _apply(text, changes)

    def _run_together(self, words: list[str], random: Random) -> str:
        if len(words) == 2 and random.random() < _SHIFTED:
            letters, cut = "".join(words), len(words[0]) + random.choice((-1, -1, 1))
            return f"{letters[:cut]} {letters[cut:]}".strip()
        if len(words) == 2 and self._space_keys and random.random() < _MISSED_SPACE_BAR:
            return random.choice(self._space_keys).join(words)
        longest = words.index(max(words, key=len))
        if len(words[longest]) > 4 and random.random() < _ALSO_MISSPELT:
            words[longest] = self._slip(words[longest], "rules", random)
        return "".join(words)

    def _attack(self, word: str, random: Random) -> str:
        if len(word) > 1 and random.random() > _SEARCHING_SHARE:
            wrong = random_edit(word, self._alphabet, random)
        else:
            ways = [len(self._alphabet), len(word) > 1, len(self._alphabet), len(word) > 1]
            for kind in random.choices(EDITS, ways, k=_SEARCHED_EDITS):
                wrong = random_edit(word, self._alphabet, random, kind)
                if wrong != word and wrong in self._lexicon.vocabulary.ids:
                    break
        if len(wrong) > 4 and random.random() < _SECOND_ATTACK_EDIT:
            return random_edit(wrong, self._alphabet, random)
        return wrong

    def _slip(self, word: str, kind: str, random: Random) -> str:
        if kind == "other_word":
            return self._other_word(word, random)
        if kind == "split":
            return self._split(word, random)
        if kind == "stretch":
            place = random.choice([len(word) - 1, random.randrange(len(word))])
            return word[:place] + word[place] * random.randint(2, 6) + word[place:]
        if kind == "next_key" and (keys := self._keys.get(word[place := random.randrange(len(word))])):
            return word[:place] + random.choice(keys) + word[place + (random.random() < 0.65) :]
        if kind in ("uniform", "next_key"):
            return random_edit(word, self._alphabet, random)
        if kind == "by_ear" and self._by_ear and len(word) > 3 and (wrong := self._by_ear(word, random)) != word:
            return wrong
        if len(word) > 5 and random.random() < _BARE_STEM_SHARE:
            stems = (word.removesuffix(suffix) for suffix in self._lexicon.settings["suffixes"] if len(suffix) < 3)
            word = next((stem for stem in stems if stem != word and stem in self._lexicon.vocabulary.ids), word)
        if word in self._known.usual and random.random() < LISTED_SHARE / self._kinds["rules"]:
            return draw(self._known.usual[word], random)
        for _ in range(_MAX_RULES):
            word = self._rules.misspell(word, random) or random_edit(word, self._alphabet, random)
            if len(word) < 3 or random.random() > 0.03 * len(word):
                break
        return word

    def _other_word(self, word: str, random: Random) -> str:
        """Fingers that slip tend to finish a word that they know well."""
        lexicon, word_id = self._lexicon, self._lexicon.vocabulary.ids.get(word, UNKNOWN)
        starts, words, details = lexicon.known_clusters
        members = slice(starts[word_id], starts[word_id + 1])
        own_prior, options = lexicon.counts.words[word_id, LOG_PRIOR], {word: math.exp(-8)}
        for (other, second), row in zip(words[members].tolist(), details[members].tolist(), strict=True):
            if second == NONE and not row[MARKS] & (LISTED | ABUSE):
                pull = min(0.3 * float(lexicon.counts.words[other, LOG_PRIOR] - own_prior), 1)
                options[lexicon.vocabulary.words[other]] = math.exp(pull - row[HUMAN_COST] / STEPS_PER_NAT)
        return draw(options, random)

    def _split(self, word: str, random: Random) -> str:
        """Mostly where both parts are common words, as in a compound."""
        ids, statistics = self._lexicon.vocabulary.ids, self._lexicon.counts.words
        options = {word: 1.0}
        for cut in range(1, len(word)):
            parts = word[:cut], word[cut:]
            are_words = all(
                part in ids and statistics[ids[part], LOG_PRIOR] > (-12 if part[1:] else -5) for part in parts
            )
            options[" ".join(parts)] = 6.0 if are_words else 0.03
        return draw(options, random)


def _apply(text: str, changes: list[tuple[int, int, str]]) -> tuple[str, list[Slip]]:
    pieces, slips, position, shift = [], [], 0, 0
    for start, end, wrong in changes:
        original = text[start:end]
        if not wrong.strip("'") or wrong == fold(original):
            continue
        wrong = styled_like(original, wrong)
        pieces += [text[position:start], wrong]
        slips.append(Slip(start + shift, start + shift + len(wrong), fold(original)))
        position, shift = end, shift + len(wrong) - len(original)
    return "".join(pieces) + text[position:], slips
