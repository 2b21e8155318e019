import copy
import inspect

import datasets
import evaluate
import pandas
import pytest
from transformers import AutoTokenizer, GPT2Config, GPT2LMHeadModel, pipeline
from transformers.pipelines import SUPPORTED_TASKS
from transformers.pipelines.pt_utils import KeyDataset

from hf_firo import guard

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
    assert guarded.unguarded is classifier and not hasattr(guarded, "pipeline")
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


def test_texts_among_the_options(classifier):
    guarded = guard(classifier, by_table)
    output, repairs = guarded(NOISY, text_pair=NOISY_NAMES, truncation="only_first", return_corrections=True)
    assert output == classifier(CLEAN, text_pair=CLEAN_NAMES) != classifier(CLEAN, text_pair=NOISY_NAMES)
    assert [repair["text"] for repair in repairs] == [NOISY, NOISY_NAMES]
    assert list(guarded(iter([NOISY]), text_pair="realy")) == classifier([CLEAN], text_pair="really")
    extract = pipeline("feature-extraction", model=classifier.model.distilbert, tokenizer=classifier.tokenizer)
    noisy, clean = ({"tokenize_kwargs": {"text_pair": text}} for text in (NOISY, CLEAN))
    assert guard(extract, by_table)("A", **noisy) == extract("A", **clean)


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


def test_corrections_beside_the_result(classifier, denoise):
    guarded, expected = guard(classifier, denoise), {"text": NOISY, **denoise(NOISY)[0]}
    unchanged = {"text": "Dull.", "denoised_text": "Dull.", "corrections": []}
    assert guarded(NOISY, return_corrections=True) == (classifier(CLEAN), [expected])
    assert guarded([NOISY, "Dull.", NOISY], return_corrections=True)[1] == [expected, unchanged, expected]
    assert list(guarded(iter([NOISY]), return_corrections=True)) == [(classifier(CLEAN)[0], [expected])]
    [found] = guard(classifier, by_table)(NOISY, return_corrections=True)[1]
    assert found["corrections"][0] == {"start": 2, "end": 10, "original": "recieved", "replacement": "received"}


@pytest.mark.parametrize("method", ["preprocess", "run_single", "get_iterator"])
def test_no_method_goes_round_the_denoiser(classifier, method):
    with pytest.raises(AttributeError, match=f"unguarded.{method}"):
        getattr(guard(classifier, by_table), method)


def test_fill_mask_on_a_list_of_one():
    fill = pipeline("fill-mask", model="distilbert/distilbert-base-uncased")
    assert guard(fill, by_table)(["I recieved a [MASK] parcel."]) == fill(["I received a [MASK] parcel."])


def test_only_the_users_turns_of_a_chat_are_repaired():
    tokenizer = AutoTokenizer.from_pretrained("distilbert/distilgpt2")
    tokenizer.chat_template = "{% for turn in messages %}{{ turn.role }}: {{ turn.content }}\n{% endfor %}"
    model = GPT2LMHeadModel(GPT2Config(n_embd=8, n_layer=1, n_head=1)).eval()
    generate = pipeline("text-generation", model=model, tokenizer=tokenizer, max_new_tokens=2, do_sample=False)

    def chat(text):
        others = [{"role": role, "content": NOISY} for role in ("system", "assistant", "tool")]
        parts = [{"type": "text", "text": text}, {"type": "tool_result", "content": NOISY}]
        return [{"role": "user", "content": text, "name": "realy"}, *others, {"role": "user", "content": parts}]

    guarded, noisy, expected = guard(generate, by_table), chat(NOISY), generate(chat(CLEAN))
    assert guarded(noisy) == guarded(text_inputs=noisy) == expected
    assert guarded([noisy, noisy]) == list(guarded(iter([noisy, noisy]))) == [expected] * 2
    assert guarded(NOISY) == generate(CLEAN)
    assert noisy == chat(NOISY)
    if "documents" not in inspect.signature(generate.preprocess).parameters:  # transformers 4
        return
    tokenizer.chat_template += "{{ documents }}"
    noisy, clean = ({"documents": [{"title": text, "text": text}], "return_tensors": True} for text in (NOISY, CLEAN))
    assert guarded(chat(NOISY), **noisy) == generate(chat(CLEAN), **clean) != generate(chat(CLEAN), **noisy)


@pytest.mark.skipif("question-answering" not in SUPPORTED_TASKS, reason="transformers 5 has no question answering")
@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_answers_index_the_original_context():
    answer = pipeline("question-answering", model="distilbert/distilbert-base-cased-distilled-squad")
    question, context = "Where did she realy fly?", "I dont know wether it rained, but she flew to Lonndon on Monday."
    guarded, example = guard(answer, by_table), {"question": question, "context": context}
    start = context.index("Lonndon")
    expected = answer(question=by_table([question])[0], context=by_table([context])[0])
    expected |= {"start": start, "end": start + 7, "answer": "Lonndon"}
    assert guarded(**example) == guarded(example) == guarded(question, context) == guarded([example]) == expected
    assert guarded(question=[question] * 2, context=context) == [expected] * 2
    assert list(guarded(one for one in [example])) == [expected]
    several, repairs = guarded(**example, top_k=3, return_corrections=True)
    assert named(context, several) == [found["answer"] for found in several]
    assert [repair["text"] for repair in repairs] == [question, context]
    only_questions = guard(answer, by_table, queries_only=True)
    assert only_questions(**example) == answer(question=by_table([question])[0], context=context)


def test_bad_input(classifier, tagger):
    guarded = guard(classifier, by_table)
    assert guarded([]) == []
    for call, message in [
        (lambda: guarded(["fine", None]), "position 1"),
        (lambda: list(guarded(iter(["fine", 3.5]))), "position 1"),
        (lambda: guarded(pandas.DataFrame({"text": ["a"]})), "text column"),
        (lambda: guard(classifier.model), "a transformers pipeline"),
        (lambda: guard(classifier, by_table, noise_rate=0.3), "got both"),
        (lambda: guard(classifier, nose=0.3), "Unknown options"),
        (lambda: guard(classifier, by_table, queries_only=True), "an embedder"),
        (lambda: guard(guarded), "a bare model"),
        (lambda: guarded([{"role": "user", "content": "a"}, "b"]), "each turn"),
        (lambda: guard(classifier, lambda texts: texts[0])("fine"), "a text for each"),
        (lambda: guard(tagger, by_table)("a", offset_mapping=[(0, 1)]), "offset_mapping"),
    ]:
        with pytest.raises((TypeError, ValueError), match=message):
            call()
