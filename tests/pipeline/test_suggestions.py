import pytest
from hypothesis import given
from hypothesis import strategies as st

from hf_firo.engine.settings import NOISES

WORDS = ["teh", "flim", "form", "won", "derful", "inthe", "fr33", "t\u200bhe", "`recieve`", "doesn&#39;t", "x", "\n"]


def texts_of(suggestions):
    return [one["text"] for one in suggestions]


def test_it_offers_what_was_not_dared(denoise, repair):
    assert repair("cheap fights to rome", noise="query") == "cheap fights to rome"
    assert texts_of(denoise.suggest("cheap fights to rome", 1, noise="query")) == ["cheap flights to rome"]


def test_a_suggestion_keeps_the_other_repairs(denoise):
    assert texts_of(denoise.suggest("cheap fights to r0me", 1, noise="query")) == ["cheap flights to rome"]


def test_the_score_is_that_of_the_correction(denoise):
    [correction] = denoise("It was a great flim.")[0]["corrections"]
    [best] = denoise.suggest("It was a great flim.", 1, threshold=1)
    assert best == {"text": "It was a great film.", "score": pytest.approx(correction["score"], abs=0.01)}


@pytest.mark.parametrize(
    "options", [{"ignore": "fights"}, {"vocabulary": ["fights"]}, {"reviewed": [("fights", "flights", False)]}]
)
def test_it_obeys_the_user(denoise, options):
    assert "cheap flights to rome" not in texts_of(denoise.suggest("cheap fights to rome", noise="query", **options))


def test_it_obeys_the_vetoes(denoise):
    assert all("2 gm" in text for text in texts_of(denoise.suggest("give 2 gm dialy", 20, noise="attack")))


@given(st.lists(st.sampled_from(WORDS), max_size=8).map(" ".join), st.sampled_from(NOISES))
def test_suggestions_are_distinct_and_their_chances_fall(denoise, repair, text, noise):
    suggestions = denoise.suggest(text, 5, noise=noise)
    texts, scores = [repair(text, noise=noise), *texts_of(suggestions)], [one["score"] for one in suggestions]
    assert len(set(texts)) == len(texts) <= 6
    assert scores == sorted(scores, reverse=True)
    assert sum(scores) <= 1.001


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [((["a"],), TypeError, "one string"), (("a" * 2001,), ValueError, "2,000"), (("a", 0), ValueError, "count")],
)
def test_bad_input(denoise, arguments, error, message):
    with pytest.raises(error, match=message):
        denoise.suggest(*arguments)
