"""The numbers that the network gets for each doubt. columns.py names them."""

from typing import NamedTuple

import numpy as np

from hf_firo._jit import helper, hot_helper, int64, kernel
from hf_firo.engine.clusters.members import NONE
from hf_firo.engine.clusters.vocabulary import VOUCHED
from hf_firo.engine.features.candidate_features import MAX_FEATURE, CandidateFeatures, scaled
from hf_firo.engine.features.columns import CANDIDATE, SIDE, WORD, WORD_FEATURES
from hf_firo.engine.features.context import AS_WRITTEN, DISGUISED, Context
from hf_firo.engine.features.counts import LOG_COUNT, LOG_PRIOR, Counts, bigram
from hf_firo.engine.features.doubts import Doubts
from hf_firo.engine.features.estimates import telling_case
from hf_firo.engine.features.evidence import CLEARLY_FOREIGN, TokenEvidence
from hf_firo.engine.features.unknown_words import ATTESTED, NAMED, TRIGRAM_BUCKETS, TRIGRAMS_PER_WORD
from hf_firo.engine.noises import NO_FEATURE, Channel
from hf_firo.engine.spans.readings import FORM, PAIR, PLACE, PLAIN_WORD
from hf_firo.engine.text.characters import APOSTROPHE, CAPITAL, DIGIT, INVISIBLE, LETTER, NATIVE, SPACE
from hf_firo.engine.text.words import BOUNDARY, LOWER, SYMBOL, UNKNOWN, UPPER, Tokens

# How many words on each side the features read, and how many they look through for disguises.
REACH, WIDE_REACH = 3, 4
_COLUMNS, _NO_ESTIMATE = len(WORD_FEATURES), -3.0


class Written(NamedTuple):
    """The text itself, and what was found out about its unknown words."""

    tokens: Tokens
    points: np.ndarray
    characters: np.ndarray
    in_code: np.ndarray  # by character: whether only the relaxed protection lets it be read
    evidence: TokenEvidence
    token_places: np.ndarray
    spans: np.ndarray
    features: np.ndarray  # by place
    trigrams: np.ndarray


@hot_helper
def _describe_side(context: Context, counts: Counts, edge: int, step: int, out: np.ndarray) -> int:
    """Sums over the nearest words on one side, and the nearest alone. Returns how many are in disguise."""
    disguised = 0
    for distance in range(1, WIDE_REACH + 1):
        at = edge + step * distance
        if context.ids[at] == BOUNDARY:
            break
        disguised += context.states[at] == DISGUISED
        if context.cases[at] != SYMBOL and distance <= REACH:
            out[SIDE.foreignness] += context.foreignness[at] / 6
            out[SIDE.most_foreign] = max(out[SIDE.most_foreign], context.foreignness[at] / 3)
            out[SIDE.guessed] += 0.5 * (context.states[at] != AS_WRITTEN)
            out[SIDE.unknown] += 0.5 * (context.ids[at] == UNKNOWN)
    near = context.ids[edge + step]
    far = near if near == BOUNDARY else context.ids[edge + 2 * step]
    out[SIDE.is_symbol + min(context.cases[edge + step], UPPER)] = 1
    out[SIDE.log_count] = counts.words[near, LOG_COUNT] / 6 - 1
    out[SIDE.bigram] = scaled(bigram(counts, far, near) if step < 0 else bigram(counts, near, far))
    return int64(disguised)


@hot_helper
def _describe_writer(context: Context, first: int, last: int, reach: int, out: np.ndarray) -> None:
    """What the words further off say of the writer: typos come together, as do jargon and foreign words."""
    words = guessed = unknown = foreign = capitals = 0
    for step in (-1, 1):
        at = first if step < 0 else last
        for _ in range(reach):
            at += step
            if context.ids[at] == BOUNDARY:
                break
            if context.cases[at] != SYMBOL and context.tokens[at] != context.tokens[at - step]:
                is_guessed, is_lower = context.states[at] != AS_WRITTEN, context.cases[at] == LOWER
                is_foreign = context.foreignness[at] >= CLEARLY_FOREIGN
                # The guess at a name is wrong as often as not.
                is_typo = is_guessed and not is_foreign and (is_lower or context.states[at] == DISGUISED)
                words, guessed, foreign = words + 1, guessed + is_typo, foreign + is_foreign
                unknown += not is_typo and (is_guessed or context.ids[at] == UNKNOWN)
                capitals += not is_lower
    out[WORD.far_words], out[WORD.far_guessed] = 2 * scaled(1.0 * words), 4 * scaled(1.0 * guessed)
    out[WORD.far_unknown], out[WORD.far_foreign] = 4 * scaled(1.0 * unknown), 4 * scaled(1.0 * foreign)
    out[WORD.far_capitals] = 2 * scaled(1.0 * capitals)


@hot_helper
def _entry(written: Written, at: int) -> int:
    return int64(written.characters[written.points[at]] if 0 <= at < len(written.points) else SPACE)


@hot_helper
def _is_glue(written: Written, at: int) -> bool:
    entry = _entry(written, at)
    return entry & APOSTROPHE != 0 or (not entry & SPACE and written.points[at] == ord("-"))


@hot_helper
def _copy_unknown(written: Written, place: int, out: np.ndarray, trigrams: np.ndarray) -> None:
    out[WORD.is_unknown], out[WORD.named] = 1, written.features[place, NAMED]
    for column in range(ATTESTED, NAMED):
        out[WORD.attested + column - ATTESTED] = written.features[place, column]
    for column in range(TRIGRAMS_PER_WORD):
        trigrams[column] = written.trigrams[place, column]


@hot_helper
def _describe_characters(
    written: Written, start: int, end: int, is_plain: bool, out: np.ndarray, trigrams: np.ndarray
) -> None:
    """Count the kinds of character. Unless the span is a plain word, its trigrams are of those kinds, as in A.A.-a."""
    first = second = 0
    for at in range(start, end + 1):
        entry = _entry(written, int64(at)) if at < end else 0
        is_capital = entry & CAPITAL != 0
        if entry & NATIVE:
            kind = 1 + is_capital
            out[WORD.inner_capitals] += 0.5 * (is_capital and second == 1)
        elif entry & LETTER:
            # Blocks of 128 code points roughly tell scripts apart.
            kind = 200 + min(written.points[at] >> 7, 100)
            out[WORD.other_letters] += 0.5
        elif entry & DIGIT:
            kind = 3
            out[WORD.digits] += 0.5
        else:
            kind = 0 if at == end else 4 if entry & INVISIBLE else 5 + min(written.points[at], 128)
            out[WORD.signs] += 0.5 * (at < end and not entry & SPACE)
        if not is_plain:
            trigrams[(at - start) % TRIGRAMS_PER_WORD] = 1 + ((first * 1543 + second) * 389 + kind + 77) % (
                TRIGRAM_BUCKETS - 1
            )
        first, second = second, kind
    out[WORD.starts_with_sign] = not _entry(written, start) & LETTER
    out[WORD.ends_with_sign] = not _entry(written, end - 1) & LETTER
    out[WORD.left_sign] = not _entry(written, start - 1) & SPACE
    out[WORD.right_sign] = not _entry(written, end) & SPACE


@hot_helper
def _describe_pieces(tokens: Tokens, counts: Counts, first: int, last: int, out: np.ndarray) -> None:
    pieces, unknown, rarest, shortest = 0, 0, 0.0, 6
    for token in range(first, last + 1):
        if tokens.cases[token] != SYMBOL:
            word = tokens.ids[token]
            pieces, unknown = pieces + 1, unknown + (word == UNKNOWN)
            rarest = min(rarest, -20.0 if word == UNKNOWN else counts.words[word, LOG_PRIOR])
            shortest = min(shortest, tokens.ends[token] - tokens.starts[token])
    out[WORD.token_count], out[WORD.unknown_share] = min(last - first, 8) / 3, unknown / max(pieces, 1)
    out[WORD.rarest_piece], out[WORD.shortest_piece] = rarest / 4 + 3, shortest / 3 - 1


@helper
def _describe_overlaps(spans: np.ndarray, estimates: np.ndarray, out: np.ndarray) -> None:
    """The best estimate among the doubts that hold each doubt, and among the others that overlap it; 0 if none."""
    for one in range(len(spans)):
        other = one + 1
        while other < len(spans) and spans[other, 0] <= spans[one, 1]:
            for inner, outer in ((one, other), (other, one)):
                holds = spans[outer, 0] <= spans[inner, 0] and spans[outer, 1] >= spans[inner, 1]
                column = WORD.wider_estimate if holds else WORD.other_estimate
                out[inner, column] = max(out[inner, column], (estimates[outer] - _NO_ESTIMATE) / 2)
            other += 1


@kernel
def describe_doubts(
    written: Written,
    context: Context,
    doubts: Doubts,
    candidates: CandidateFeatures,
    counts: Counts,
    flags: np.ndarray,
    channel: Channel,
) -> tuple[np.ndarray, np.ndarray]:
    """[doubts, columns], and [doubts, TRIGRAMS_PER_WORD] of hashed letter trigrams."""
    tokens, starts = written.tokens, doubts.candidates.starts
    features = np.zeros((len(doubts.spans), _COLUMNS), dtype=np.float32)
    trigrams = np.zeros((len(doubts.spans), TRIGRAMS_PER_WORD), dtype=np.int64)
    for doubt in range(len(doubts.spans)):
        first, last, span, row = doubts.tokens[doubt, 0], doubts.tokens[doubt, 1], doubts.spans[doubt], features[doubt]
        start, end, kept = int64(tokens.starts[first]), int64(tokens.ends[last]), candidates.features[starts[doubt]]
        left = _describe_side(context, counts, doubts.words[doubt, 0], int64(-1), row[WORD.left_foreignness :])
        right = _describe_side(context, counts, doubts.words[doubt, 1], int64(1), row[WORD.right_foreignness :])
        _describe_writer(context, doubts.words[doubt, 0], doubts.words[doubt, 1], channel.far_reach, row)
        row[WORD.left_glued], row[WORD.right_glued] = _is_glue(written, start - 1), _is_glue(written, end)
        row[WORD.case_untold + telling_case(tokens, first)] = 1
        row[WORD.length], row[WORD.shortness] = min(end - start, 20) / 6 - 1, 3 / (end - start)
        row[WORD.several_tokens], row[WORD.attack_share] = last != first, channel.attack
        row[WORD.foreignness] = written.evidence.foreignness[first] / 3
        unknown_likelihood = 0.0
        for token in range(first, last + 1):
            place = int64(written.token_places[token])
            if place != NONE:
                unknown_likelihood += written.evidence.likelihoods[token]
                row[WORD.unknown_likelihood] = unknown_likelihood / 5 + 4
                _copy_unknown(written, place, row, trigrams[doubt])
        for column in range(CANDIDATE.in_word_list - CANDIDATE.likelihood + 1):
            row[WORD.kept_likelihood + column] = kept[CANDIDATE.likelihood + column]
        row[WORD.kept_fit] = candidates.kept_fits[doubt] / 5

        form = PLAIN_WORD if span == NONE or written.spans[span, FORM] == PAIR else written.spans[span, FORM]
        if form != PLAIN_WORD:
            row[WORD.form_odd_word + form - 1] = 1
            if written.spans[span, PLACE] != NONE:
                _copy_unknown(written, written.spans[span, PLACE], row, trigrams[doubt])
            for column in range(TRIGRAMS_PER_WORD):
                trigrams[doubt, column] = 0
        if channel.feature != NO_FEATURE:
            row[channel.feature] = 1
        _describe_characters(written, start, end, form == PLAIN_WORD, row, trigrams[doubt])
        _describe_pieces(tokens, counts, first, last, row)
        row[WORD.in_code], row[WORD.left_disguised], row[WORD.right_disguised] = (
            written.in_code[start],
            left / 2,
            right / 2,
        )
        row[WORD.rivals], row[WORD.best_estimate] = (
            scaled(1.0 * starts[doubt + 1] - starts[doubt]),
            candidates.best_estimates[doubt],
        )
        row[WORD.kept_left_bigram], row[WORD.kept_right_bigram] = (
            kept[CANDIDATE.left_bigram],
            kept[CANDIDATE.right_bigram],
        )
        row[WORD.kept_trigrams] = (
            kept[CANDIDATE.left_trigram] + kept[CANDIDATE.centre_trigram] + kept[CANDIDATE.right_trigram]
        )
        row[WORD.kept_vouched] = flags[tokens.ids[first]] & VOUCHED != 0
        for column in range(_COLUMNS):
            row[column] = min(max(row[column], -MAX_FEATURE), MAX_FEATURE)
    _describe_overlaps(doubts.tokens, candidates.best_estimates, features)
    return features, trigrams
