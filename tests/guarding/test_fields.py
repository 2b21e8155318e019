"""No text goes round the guard, and ids and labels pass unchanged."""

from dataclasses import dataclass
from typing import NamedTuple

import pandas
import pytest

from hf_firo import guard

NOISY, CLEAN = "teh end", "the end"


@dataclass(frozen=True)
class Review:
    body: str
    label: str = NOISY


class Pair(NamedTuple):
    premise: str
    label: str = NOISY


def echo(given):
    return given


@pytest.mark.parametrize(
    "form",
    [
        lambda text: [{"role": "user", "content": [{"type": "input_text", "text": text}, text]}],
        lambda text: [{"role": "user", "content": {"type": "text", "text": text[:3]}}],
        lambda text: [{"role": "user", "parts": [{"text": text}, text[:3]]}, {"role": "model", "parts": [NOISY]}],
        lambda text: [{"role": role, "content": text} for role in ("human", "User", "USER", "customer", None)],
        lambda text: [{"role": "System", "content": NOISY}, {"role": "user", "content": text, "name": "teh"}],
        lambda text: {"role": "user", "content": text},
        lambda text: {"role": "developer", "bio": text},
        lambda text: [{"from": "human", "value": text}],
        lambda text: {"messages": [{"role": "user", "content": text}], "tools": [{"description": NOISY}]},
        lambda text: {"text": text, "title": text[:3], "reply": text, "meta": {"remarks": [text], "source": "teh"}},
        lambda text: {
            "text": text,
            "id": NOISY,
            "userId": "teh",
            "label_text": NOISY,
            "categories": [NOISY],
            "x": "teh",
        },
        lambda text: {"sentence1": text[:3], "text_b": text[:3], "count": 3, "blob": b"teh"},
        lambda text: {"image": "teh photo.png", "text": text},
        lambda text: {"image": {"url": "teh", "caption": text[:3]}, "alt": text},
        lambda text: {"type": "input_image", "image_url": "teh", "detail": "auto"},
        lambda text: {"email": text, "user": "teh"},
        lambda text: pandas.DataFrame({"text": [text], "label": ["teh"], "stars": [3]}),
        lambda text: pandas.Series({"text": text, "label": "teh", "stars": 3}),
        Review,
        Pair,
    ],
)
def test_each_text_is_repaired_and_nothing_else(fix_teh, form):
    given = form(NOISY)
    assert repr(guard(echo, fix_teh)(given)) == repr(form(CLEAN))
    assert repr(given) == repr(form(NOISY))


def test_a_model_of_pydantic(fix_teh):
    request = pytest.importorskip("pydantic").create_model("Request", question=(str, ...), label=(str, NOISY))
    given = request(question=NOISY)
    assert guard(echo, fix_teh)(given) == request(question=CLEAN) != given


def test_every_argument_counts(fix_teh):
    def ask(words, other=None, *more, documents=(), mode=None, system_prompt=None, **rest):
        return words, other, more, list(documents), mode, system_prompt, rest

    def call(function, text):
        options = {"mode": "teh", "system_prompt": NOISY, "text_pair": text[:3], "extra": {"hint": text}, "size": "teh"}
        return function(text[:3], text, text, documents=iter([text[:3], {"title": text}]), **options)

    assert call(guard(ask, fix_teh), NOISY) == call(ask, CLEAN)


def test_a_first_argument_that_is_no_text(fix_teh):
    assert guard(lambda user_id, words: (user_id, words), fix_teh)("teh", NOISY) == ("teh", CLEAN)
    assert guard(lambda *, model, prompt: (model, prompt), fix_teh)(model="teh", prompt="teh") == ("teh", "the")
    assert guard(lambda name: name, fix_teh)("teh") == "the"


def test_other_arguments_stay_the_same_objects(fix_teh):
    loop = {"notes": ["fine"]}
    loop["self"] = loop
    for other in ([], loop, object(), Review, pandas.DataFrame({"a": [1]})):
        assert guard(lambda text, other: other, fix_teh)(NOISY, other) is other


def test_the_user_says_which_are_text(fix_teh):
    guarded = guard(lambda a, b: (a, b), fix_teh, text_fields=["name"], keep_fields=["a", "body"])
    assert guarded(NOISY, {"name": "teh", "body": NOISY}) == (NOISY, {"name": "the", "body": NOISY})
    guarded.keep_fields = ["b"]
    assert guarded(NOISY, NOISY) == (CLEAN, NOISY)
    for options in ({"text_fields": [1]}, {"text_fields": ["a"], "keep_fields": ["a"]}):
        with pytest.raises((TypeError, ValueError), match="text_fields"):
            guard(echo, fix_teh, **options)


def test_what_is_unclear_is_refused_by_name(fix_teh):
    guarded = guard(lambda text, **others: others, noise="attack")
    ids = {"part": None, "trace": "0dec0de5-1234", "user": "l0ser", "order": "by_date", "colour": "gren"}
    assert guarded("Hello", **ids) == ids
    for name, value in [("nick", "l0ser"), ("documents", [object()]), ("body", b"teh"), ("text_target", "a")]:
        with pytest.raises(TypeError, match=f"keep_fields=\\['{name}'\\]"):
            guarded("Hello", **{name: value})
    with pytest.raises(TypeError, match=r"text_fields=\['term'\]"):
        guard(echo, fix_teh)({"id": 1, "term": "teh"})
