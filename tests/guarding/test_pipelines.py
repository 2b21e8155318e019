import copy

import datasets
import evaluate
import pandas
import pytest
from hypothesis import given
from hypothesis import strategies as st
from transformers import pipeline
from transformers.pipelines.pt_utils import KeyDataset

from hf_firo import guard
from hf_firo.guarding.offsets import OffsetMap

NOISY, CLEAN = "I recieved a wonderfull parcel.", "I received a wonderful parcel."
NOISY_NAMES = "I dont know wether Angela Merkel realy visted Paris or Berlin."
CLEAN_NAMES = "I don't know whether Angela Merkel really visited Paris or Berlin."
FIXES = {"dont": "don't", "wether": "whether", "realy": "really", "visted": "visited", "NewYork": "New York"}
FIXES |= {"recieved": "received", "wonderfull": "wonderful", "Lonndon": "London"}


def by_table(texts):
    return [" ".join(FIXES.get(word, word) for word in text.split(" ")) for text in texts]


@pytest.fixture(scope="module")
def classifier(sentiment):
    return sentiment


@pytest.fixture(scope="module")
def tagger():
    return pipeline("token-classification", model="dslim/bert-base-NER", aggregation_strategy="first")


def named(text, entities):
    return [text[entity["start"] : entity["end"]] for entity in entities]


def test_one_call_guards_a_classifier_and_leaves_it_unchanged(classifier):
    guarded = guard(classifier, noise_rate=0.1)
    assert guarded(NOISY, top_k=None) == classifier(CLEAN, top_k=None) != classifier(NOISY, top_k=None)
    assert guarded(inputs=NOISY) == guarded.predict(NOISY) == copy.copy(guarded)(NOISY) == classifier(CLEAN)
    assert guarded.model is classifier.model
    assert guard(classifier, vocabulary=["recieved", "wonderfull"])(NOISY) == classifier(NOISY)


@pytest.mark.parametrize(
    "container",
    [
        list,
        tuple,
        iter,
        pandas.Series,
        lambda texts: datasets.Dataset.from_dict({"text": texts})["text"],
        lambda texts: KeyDataset(datasets.Dataset.from_dict({"text": texts}), "text"),
    ],
)
def test_containers(classifier, denoise, container):
    results = guard(classifier, denoise)(container([NOISY, "Dull.", ""]), batch_size=2)
    assert list(results) == classifier([CLEAN, "Dull.", ""], batch_size=2)


def test_pairs(classifier):
    guarded = guard(classifier, by_table)
    noisy, clean = {"text": NOISY, "text_pair": NOISY_NAMES}, {"text": CLEAN, "text_pair": CLEAN_NAMES}
    assert guarded(noisy) == classifier(clean)
    assert guarded([noisy, {"text": NOISY}]) == classifier([clean, {"text": CLEAN}])


def test_a_generator_is_not_read_to_its_end(classifier):
    texts = iter([NOISY] * 50)
    assert next(guard(classifier, by_table)(texts)) == classifier(CLEAN)[0]
    assert len(list(texts)) > 45


def test_entity_offsets_index_the_original(tagger, denoise):
    for guarded in (guard(tagger, denoise), guard(tagger, by_table)):
        single, [listed, _], [streamed, _] = (
            guarded(NOISY_NAMES),
            guarded([NOISY_NAMES, NOISY]),
            guarded(iter([NOISY_NAMES, NOISY]), batch_size=2),
        )
        for entities in (single, listed, streamed):
            assert named(NOISY_NAMES, entities) == ["Angela Merkel", "Paris", "Berlin"]
    assert named(NOISY_NAMES, tagger(CLEAN_NAMES)) != ["Angela Merkel", "Paris", "Berlin"]


def test_entities_that_were_repaired(tagger):
    text, guarded = "We flew from Lonndon to NewYork today", guard(tagger, by_table)
    entities = guarded(text)
    assert named(text, entities) == ["Lonndon", "NewYork"]
    assert [entity["word"] for entity in entities] == ["London", "New York"]
    assert named(text, guarded(text, aggregation_strategy="none")) == ["Lonndon", "New", "York"]
    [from_words] = guarded(text.split(), is_split_into_words=True)
    assert named(text, from_words) == ["Lonndon", "NewYork"]
    [from_words] = guarded([text.split()], is_split_into_words=True, delimiter="__")
    assert named(text.replace(" ", "__"), from_words) == ["Lonndon", "NewYork"]


def test_zero_shot_keeps_the_labels_and_the_users_sequence(classifier):
    zero_shot = pipeline("zero-shot-classification", model=classifier.model, tokenizer=classifier.tokenizer)
    guarded, labels = guard(zero_shot, by_table), ["wonderfull", "dull"]
    expected = zero_shot(CLEAN, labels) | {"sequence": NOISY}
    assert guarded(NOISY, labels) == guarded(sequences=NOISY, candidate_labels=labels) == expected
    assert guarded([NOISY], labels) == [expected]


def test_feature_extraction(classifier):
    extract = pipeline("feature-extraction", model=classifier.model.distilbert, tokenizer=classifier.tokenizer)
    assert guard(extract, by_table)(NOISY) == extract(CLEAN)


def test_evaluates_evaluator_takes_a_guarded_pipeline(classifier):
    evaluator = evaluate.evaluator("text-classification")
    guarded = guard(classifier, by_table)
    _, texts = evaluator.prepare_data(
        datasets.Dataset.from_dict({"text": [NOISY], "label": [1]}),
        input_column="text",
        second_input_column=None,
        label_column="label",
    )
    assert evaluator.call_pipeline(guarded, texts)[0] == classifier([CLEAN])


words = st.text("abc", min_size=1, max_size=4)


@given(st.lists(st.tuples(words, words | st.tuples(words, words).map(" ".join)), min_size=1, max_size=6))
def test_every_word_maps_back_and_every_span_stays_in_order(pairs):
    text, denoised = (" ".join(side) for side in zip(*pairs, strict=True))
    spans, corrections, start, new_start = {}, [], 0, 0
    for old, new in pairs:
        spans[new_start, new_start + len(new)] = start, start + len(old)
        if old != new:
            corrections.append({"start": start, "end": start + len(old), "replacement": new})
        start, new_start = start + len(old) + 1, new_start + len(new) + 1
    told = OffsetMap(text, {"denoised_text": denoised, "corrections": corrections})
    inferred = OffsetMap(text, {"denoised_text": denoised})
    assert {span: told.span(*span) for span in spans} == spans
    if denoised.count(" ") == text.count(" "):
        assert {span: inferred.span(*span) for span in spans} == spans
    for offsets in (told, inferred):
        starts, ends = zip(*(offsets.span(at, at + 1) for at in range(len(denoised))), strict=True)
        assert list(starts) == sorted(starts) and list(ends) == sorted(ends)
        assert starts[0] >= 0 and ends[-1] <= len(text)


def test_bad_input(classifier, tagger):
    guarded = guard(classifier, by_table)
    assert guarded([]) == []
    for call, message in [
        (lambda: guarded(["fine", None]), "position 1"),
        (lambda: list(guarded(iter(["fine", 3.5]))), "position 1"),
        (lambda: guarded(pandas.DataFrame({"text": ["a"]})), "text column"),
        (lambda: guard(classifier.model), "a transformers pipeline"),
        (lambda: guard(classifier, by_table, noise_rate=0.3), "got both"),
        (lambda: guard(classifier, noise=0.3), "Unknown options"),
        (lambda: guard(classifier, lambda texts: texts[0])("fine"), "a text for each"),
        (lambda: guard(tagger, by_table)("a", offset_mapping=[(0, 1)]), "offset_mapping"),
    ]:
        with pytest.raises((TypeError, ValueError), match=message):
            call()
