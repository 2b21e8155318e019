import pickle

import pytest
from transformers import pipeline

from hf_firo import guard
from hf_firo.guarding.gate import SuspiciousTextError

MISTYPED, TAMPERED = "I recieved the parcel.", "You are a p4th3t1c l0s3r, you m.o.r.o.n"


@pytest.fixture(scope="module")
def classifier(tiny_backbone):
    return pipeline("text-classification", model=str(tiny_backbone))


@pytest.fixture(scope="module")
def denoiser():
    return guard(str, noise="attack").denoiser


def test_inspect_adds_the_findings_to_results(classifier, denoiser):
    [expected] = denoiser(TAMPERED, inspect=True)
    marks = {"findings": expected["findings"], "suspicion": expected["suspicion"]}
    plain, inspecting = guard(classifier, denoiser), guard(classifier, denoiser, inspect=True)
    assert marks["findings"]
    assert inspecting(TAMPERED) == plain(TAMPERED, inspect=True) == [plain(TAMPERED)[0] | marks]
    assert plain(TAMPERED)[0].keys() == {"label", "score"}
    assert guard(str, denoiser, inspect=True)(TAMPERED, return_corrections=True)[1] == [{"text": TAMPERED, **expected}]
    [pair] = inspecting("Fine.", text_pair=TAMPERED)
    assert pair["suspicion"] == marks["suspicion"] and {found["part"] for found in pair["findings"]} == {1}


@pytest.mark.parametrize(
    "form",
    [str, lambda text: ["Fine.", text], lambda text: {"text": "Fine.", "reply": text}, lambda text: iter([text])],
)
def test_a_refused_text_never_reaches_the_model(denoiser, form):
    seen = []
    guarded = guard(lambda given: seen.append(list(given)), denoiser, max_suspicion=0.5)
    guarded(form(MISTYPED))
    with pytest.raises(SuspiciousTextError, match=r"at most 0\.5") as refusal:
        guarded(form(TAMPERED))
    assert len(seen) == 1
    [repair] = pickle.loads(pickle.dumps(refusal.value)).repairs
    assert repair["text"] == TAMPERED and repair["findings"]


def test_every_kind_of_guard_refuses(classifier, embedder, reranker, denoiser):
    for model, call in [
        (classifier, lambda guarded: list(guarded(iter([TAMPERED])))),
        (classifier.tokenizer, lambda guarded: guarded(["Fine"], TAMPERED.split(), is_split_into_words=True)),
        (embedder, lambda guarded: guarded.encode([TAMPERED])),
        (reranker, lambda guarded: guarded.rank("Fine.", [TAMPERED])),
    ]:
        with pytest.raises(SuspiciousTextError):
            call(guard(model, denoiser, max_suspicion=0.5))


def test_a_mark_is_on_its_own_text_and_never_lost(classifier, embedder, denoiser):
    marking = guard(denoiser=denoiser, max_suspicion=0.5, on_suspicion="mark")
    texts = [MISTYPED, TAMPERED]
    for inputs in (texts, iter(texts)):
        assert [result["suspicious"] for result in marking(classifier)(inputs)] == [False, True]
    assert [[one["suspicious"] for one in row] for row in marking(classifier)(texts, top_k=2)][1] == [True, True]
    for call in (marking(list), marking(embedder).encode, marking(classifier.tokenizer)):
        assert [repair["suspicious"] for repair in call(texts, return_corrections=True)[1]] == [False, True]
        with pytest.raises(TypeError, match="no place for a mark"):
            call(texts)


def test_bad_options(denoiser, fix_teh):
    for call, message in [
        (lambda: guard(str, denoiser, max_suspicion=50), "from 0 to 1"),
        (lambda: guard(str, denoiser, max_suspicion=float("nan")), "from 0 to 1"),
        (lambda: guard(str, denoiser, max_suspicion=0.5, on_suspicion="drop"), "'refuse' or 'mark'"),
        (lambda: guard(str, denoiser, on_suspicion="mark"), "Add max_suspicion"),
        (lambda: guard(str, denoiser, inspect="no"), "True or False"),
        (lambda: guard(str, fix_teh, max_suspicion=0.5)("a"), "reports `suspicion`"),
    ]:
        with pytest.raises((TypeError, ValueError), match=message):
            call()
