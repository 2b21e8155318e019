"""The names of the numbers that the network reads. Each is scaled to be of the order of one.

Names, order and scale are part of the model format: columns are only ever appended, and a model's config
lists them. The formulas stand where the columns are filled, in word_features.py and candidate_features.py.
"""

from collections.abc import Sequence
from types import ModuleType

_SIDE = (
    *("foreignness", "most_foreign", "guessed", "unknown"),
    *("is_symbol", "is_lower", "is_title", "is_upper", "log_count", "bigram", "glued"),
)
WORD_FEATURES = (
    *(f"{side}_{name}" for side in ("left", "right") for name in _SIDE),
    *("case_untold", "case_lower", "case_title", "case_upper", "case_mixed"),
    *("length", "shortness", "several_tokens", "attack_share", "foreignness", "is_unknown", "unknown_likelihood"),
    *("attested", "attested_abroad", "letter_fit", "worst_letter", "suffixed", "prefixed", "compound", "stretched"),
    *("kept_likelihood", "kept_log_prior", "kept_log_count", "kept_capitalised", "kept_in_word_list", "kept_fit"),
    *("noise_attack", "noise_ocr", "noise_query", "noise_auto"),
    *("form_odd_word", "form_run", "form_spaced", "form_window", "form_broken"),
    *("in_code", "token_count", "unknown_share", "rarest_piece", "shortest_piece"),
    *("digits", "signs", "other_letters", "inner_capitals", "starts_with_sign", "ends_with_sign"),
    *("left_disguised", "right_disguised", "left_sign", "right_sign"),
    *("rivals", "best_estimate", "wider_estimate", "other_estimate"),
    *("kept_left_bigram", "kept_right_bigram", "kept_trigrams", "kept_vouched"),
    *("named", "far_words", "far_guessed", "far_unknown", "far_foreign", "far_capitals"),
)
CANDIDATE_FEATURES = (
    *("estimate", "fit_lead", "keeps", "slip", "human_cost", "uniform_cost", "several_words"),
    *("one_edit", "two_edits", "more_edits"),
    *("listed", "same_sound", "other_initial", "only_apostrophes", "only_repeats"),
    *("likelihood", "log_prior", "log_count", "capitalised", "in_word_list"),
    *("left_bigram", "right_bigram", "left_association", "right_association"),
    *("left_trigram", "left_surprise", "right_trigram", "right_surprise"),
    *("inner_bigram", "inner_association", "centre_trigram", "centre_surprise"),
    *("next_key", "abuse", "trick_cost"),
    *("look_alike", "intruder", "wildcard", "shuffle", "no_vowels", "no_ending", "scanned"),
    *("word_count", "rarest_word", "length_change", "behind_best", "foreignness", "vouched"),
)
# The column "estimate" is the estimated log-odds against keeping the text, divided by this.
ESTIMATE_SCALE = 5.0


def numbered(names: Sequence[str]) -> ModuleType:
    """numba compiles a module's attributes as constants."""
    columns = ModuleType("columns")
    vars(columns).update({name: number for number, name in enumerate(names)})
    return columns


SIDE, WORD, CANDIDATE = numbered(_SIDE), numbered(WORD_FEATURES), numbered(CANDIDATE_FEATURES)
