import json
from itertools import combinations, product
from unittest.mock import Mock

import pytest
import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer, pipeline

from hf_firo import TextDenoisingPipeline, certify, guard
from hf_firo.certification.certifying import certify_all
from hf_firo.certification.targets import Target
from hf_firo.cli import main
from hf_firo.engine.settings import NOISES
from hf_firo.noise.edited_texts import Edit, edited, find_words
from hf_firo.noise.edits import EDITS, all_edits


@pytest.fixture(scope="module")
def attacked(denoise):
    return TextDenoisingPipeline(denoise.model, denoise.tokenizer, noise="attack")


def by_length(texts):
    return [[1, len(text) / 5] for text in texts]


def as_input(texts):
    return dict(zip(("text", "text_pair"), [texts] if isinstance(texts, str) else texts, strict=False))


def every_edit(texts, words, alphabet):
    options = [
        [
            Edit(word, text)
            for text in {*(t for kind in EDITS for t in all_edits(word.text, kind, alphabet)), word.text[1:]}
        ]
        for word in find_words(texts)
    ]
    return [edited(texts, edits) for some in combinations(options, words) for edits in product(*some)]


@pytest.mark.parametrize("texts", [("we had one fine day",), ("so bad", "it is")])
def test_verdicts_equal_brute_force_wherever_the_boundary_lies(tiny_backbone, attacked, texts):
    torch.manual_seed(0)
    model = AutoModelForSequenceClassification.from_pretrained(tiny_backbone, num_labels=3)
    classifier = pipeline("text-classification", model=model, tokenizer=AutoTokenizer.from_pretrained(tiny_backbone))
    guarded, levels = guard(classifier, attacked), [every_edit(texts, words, "eo") for words in range(3)]

    def lead(answer):
        scores = {one["label"]: one["score"] for one in answer}
        return max(scores["LABEL_1"], scores["LABEL_2"]) - scores["LABEL_0"]

    options = {"top_k": None, "function_to_apply": "none", "batch_size": 256}
    clean, one, two = (max(map(lead, guarded(list(map(as_input, level)), **options))) for level in levels)
    assert clean < one < two
    shifted = 0
    # Class 0 is lifted until it just survives no edit, one edit, and two.
    for lift, safe_words in (((clean + one) / 2, 0), ((one + two) / 2, 1), (two - 1e-4, 1), (two + 1e-4, 2)):
        model.classifier.bias.data[0] += lift - shifted
        shifted = lift
        for words in (1, 2):
            certificate = certify(guarded, *texts, max_words=words, alphabet="eo")
            assert certificate.verdict == ("certified" if words <= safe_words else "refuted")
            assert (certificate.label, certificate.certified_words) == ("LABEL_0", min(words, safe_words))
            assert certificate.classifier_calls < certificate.brute_force_calls == sum(map(len, levels[: words + 1]))
            if certificate.verdict == "refuted":
                counter = as_input(certificate.counter_example)
                assert tuple(counter.values()) in levels[safe_words + 1]
                assert guarded([counter])[0]["label"] == certificate.counter_label != "LABEL_0"


def test_a_real_classifier_is_certified_in_a_tenth_of_the_calls(sentiment, attacked):
    certificate = certify(sentiment, "a wonderful , beautiful performance", denoiser=attacked)
    assert (certificate.verdict, certificate.label, certificate.counter_example) == ("certified", "POSITIVE", None)
    assert certificate.classifier_calls < certificate.brute_force_calls / 10


def test_a_typo_that_makes_another_word_refutes(sentiment, attacked):
    guarded = guard(sentiment, attacked)
    certificate = certify(guarded, "it is not good")
    assert (certificate.verdict, certificate.label, certificate.certified_words) == ("refuted", "NEGATIVE", 0)
    assert guarded(certificate.counter_example)[0]["label"] == certificate.counter_label == "POSITIVE"


def test_signs_in_the_alphabet_find_what_letters_do_not(sentiment, attacked):
    guarded, text = guard(sentiment, attacked), "an utterly pointless film"
    assert certify(guarded, text, alphabet="q").verdict == "certified"
    certificate = certify(guarded, text, alphabet="_.- ")
    assert guarded(certificate.counter_example)[0]["label"] == certificate.counter_label != certificate.label


def test_the_budget_is_kept(sentiment, attacked):
    text = "a wonderful , beautiful performance"
    needed = certify(sentiment, text, denoiser=attacked, alphabet="e").classifier_calls
    for budget, verdict in ((1, "unknown"), (needed - 1, "unknown"), (needed, "certified")):
        certificate = certify(sentiment, text, denoiser=attacked, alphabet="e", budget=budget)
        assert (certificate.verdict, certificate.classifier_calls) == (verdict, budget)


@pytest.mark.parametrize(("text", "words"), [("", 2), ("12 !", 1), ("so bad", 0)])
def test_without_a_word_to_edit_one_call_certifies(sentiment, attacked, text, words):
    certificate = certify(sentiment, text, max_words=words, denoiser=attacked)
    assert (certificate.verdict, certificate.classifier_calls) == ("certified", 1)


def test_what_cannot_be_certified_is_refused(sentiment, attacked):
    for arguments, options, message in (
        ((lambda texts: [[0.5, float("nan")]] * len(texts), "fine"), {}, "finite scores"),
        ((lambda texts: [0.5] * len(texts), "fine"), {}, "two or more class probabilities"),
        ((guard(by_length, lambda texts: [text * len(texts) for text in texts]), "a"), {}, "as it does in a batch"),
        ((guard(sentiment, attacked), "fine"), {"noise_rate": 0.1}, "got both"),
        ((attacked, "fine"), {}, "Expected a text classifier"),
        ((sentiment, ["fine", "bad"]), {"denoiser": attacked}, "Expected one text"),
        ((sentiment, "fine " * 600), {"denoiser": attacked}, "512 tokens"),
        ((sentiment, "f" * 101), {"denoiser": attacked}, "100 in a word"),
        ((sentiment, "fine"), {"max_words": -1}, "max_words"),
        ((sentiment, "fine"), {"alphabet": ""}, "alphabet"),
    ):
        with pytest.raises((TypeError, ValueError), match=message):
            certify(*arguments, **options)


def test_the_command_gives_the_certified_accuracy_of_a_file(sentiment, tmp_path, capsys):
    data = tmp_path / "reviews.csv"
    data.write_text("text,label\nit is not good,negative\nwonderful beautiful,positive\nwonderful beautiful,negative\n")
    assert main(["certify", "--classifier", sentiment.model.name_or_path, "--data", str(data)]) == 0
    output, messages = capsys.readouterr()
    assert [json.loads(line)["verdict"] for line in output.splitlines()] == ["refuted", "certified", "certified"]
    assert "2 certified, 1 refuted, 0 unknown. Accuracy 66.7%, certified accuracy 33.3%." in messages


@pytest.mark.parametrize(
    ("flags", "noise"), [([], "attack"), (["--noise", "query"], "query"), (["--denoiser", "none"], None)]
)
def test_the_command_says_what_a_certificate_covers(sentiment, capsys, flags, noise):
    assert main(["certify", "--classifier", sentiment.model.name_or_path, "--alphabet", "e", *flags, "fine"]) == 0
    record = json.loads(capsys.readouterr().out)
    assert (record["alphabet"], record["max_words"], (record["denoiser"] or {}).get("noise")) == ("e", 1, noise)


def test_a_certificate_states_the_denoisers_settings():
    stated = certify(by_length, "so", noise="ocr", threshold=0.9, ignore=["a+"], vocabulary=["zorb"]).denoiser
    expected = {"model": "built-in", "noise": "ocr", "threshold": 0.9, "ignore": ["a+"], "protect": True, "mask": None}
    assert json.loads(json.dumps(stated)).items() >= expected.items() and stated["vocabulary"]["entries"] == 1


def test_a_bare_model_is_certified_as_it_is():
    def finds_the_word(texts):
        return [[0.5, "wonderful" in text] for text in texts]

    bare = certify(finds_the_word, "wonderful", alphabet="q")
    assert (bare.verdict, bare.denoiser) == ("refuted", None)
    assert certify(finds_the_word, "wonderful", alphabet="q", noise="attack").verdict == "certified"


def test_every_edit_reaches_a_bare_model_once():
    seen = []
    certify(lambda texts: seen.extend(texts) or [[1, 0]] * len(texts), '"a-b", 12 I', alphabet="x")
    quoted = ("x-b", "axb", "a-x", "-b", "ab", "a-", "xa-b", "ax-b", "a-xb", "a-bx", "-ab", "ab-", "a-b")
    assert sorted(seen) == sorted(
        [*(f'"{word}", 12 I' for word in quoted), *(f'"a-b", 12 {word}' for word in ("x", "xI", "Ix", ""))]
    )


@pytest.mark.parametrize("noise", NOISES)
def test_what_is_classified_is_what_single_calls_give(denoise, noise):
    seen, text = [], "we don't"
    certify(lambda texts: seen.extend(texts) or [[1, 0]] * len(texts), text, alphabet="a- ", noise=noise)
    edits = [text, *(edit for (edit,) in every_edit([text], 1, "a- "))]
    assert sorted(seen) == sorted({denoise(edit, noise=noise)[0]["denoised_text"] for edit in edits})


def test_texts_that_share_batches_get_the_certificates_of_texts_alone():
    examples, classifier = [("a" * length + " b",) for length in range(1, 5)] * 10, Mock(by_length, wraps=by_length)
    alone, batches = [certify(classifier, *texts) for texts in examples], classifier.call_count
    assert list(certify_all(classifier, examples)) == alone and classifier.call_count < 1.8 * batches
    assert {certificate.verdict for certificate in alone} == {"certified", "refuted"}


def test_with_several_labels_the_answer_is_the_set_above_one_half(tiny_backbone):
    torch.manual_seed(0)
    options = {"num_labels": 3, "problem_type": "multi_label_classification"}
    model = AutoModelForSequenceClassification.from_pretrained(tiny_backbone, **options)
    classifier = pipeline("text-classification", model=model, tokenizer=AutoTokenizer.from_pretrained(tiny_backbone))

    def second(text):
        return next(one["score"] for one in classifier(text, top_k=None) if one["label"] == "LABEL_1")

    model.classifier.bias.data += torch.tensor([20.0, 0, -20.0])
    # The top class never changes. The second is set just above one half, and then well above.
    model.classifier.bias.data[1] += 1e-3 - torch.logit(torch.tensor(second("so fine")))
    certificate = certify(classifier, "so fine", alphabet="e")
    assert (certificate.label, certificate.counter_label) == (("LABEL_0", "LABEL_1"), ("LABEL_0",))
    assert second(certificate.counter_example) <= 0.5
    model.classifier.bias.data[1] += 5
    assert certify(classifier, "so fine", alphabet="e").verdict == "certified"


def test_a_certificate_follows_the_guards_mask(sentiment, attacked):
    guarded, text = guard(sentiment, attacked, mask=True), "a qzxvk film"
    read = set(guarded.read([text, *(edit for (edit,) in every_edit([text], 1, "e"))]))
    assert {edit for (edit,) in Target.of(guarded).reaching(every_edit([text], 1, "e"))} <= read
    assert "a [MASK] film" in read and Target.of(guarded).reaching([(text,)]) == [("a [MASK] film",)]
    assert certify(guarded, text, alphabet="e").denoiser["mask"] == "[MASK]"


def test_an_estimators_own_cut_off_decides():
    pytest.importorskip("sklearn")
    from sklearn.feature_extraction.text import CountVectorizer
    from sklearn.model_selection import FixedThresholdClassifier
    from sklearn.naive_bayes import MultinomialNB
    from sklearn.pipeline import make_pipeline

    model = make_pipeline(CountVectorizer(), FixedThresholdClassifier(MultinomialNB(), threshold=0.75))
    model.fit(["good fine", "bad dull"], ["yes", "no"])
    assert certify(model.predict_proba, "good fine").verdict == "certified"
    certificate = certify(model, "good fine")
    assert (certificate.label, *model.predict([certificate.counter_example])) == ("yes", "no")


def test_the_command_refuses_a_model_without_a_head(tiny_backbone, capsys):
    assert main(["certify", "--classifier", str(tiny_backbone), "a fine film"]) == 1
    assert "Expected a fine-tuned classifier" in capsys.readouterr().err
