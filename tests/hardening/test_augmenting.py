import datasets
import pytest
from transformers import Trainer, TrainingArguments

import hf_firo
from hf_firo.hardening.augmenting import NoiseCollator, add_noise

TEXT = "the wonderful story was beautifully written " * 50


def changed(noisy):
    return sum(a != b for a, b in zip(TEXT.split(), noisy.split(), strict=True)) / len(TEXT.split())


def test_map_gives_the_same_noise_in_any_batches_and_other_noise_for_another_seed():
    data = datasets.Dataset.from_dict({"text": [TEXT, None, TEXT.upper(), ""], "label": [0, 1, 0, 1]})
    noisy = data.map(add_noise).to_dict()
    assert noisy == data.map(add_noise, batched=True, batch_size=3).to_dict()
    assert (noisy["text"][1::2], noisy["label"]) == ([None, ""], [0, 1, 0, 1])
    assert len({TEXT, noisy["text"][0], data.map(add_noise, fn_kwargs={"seed": 1})[0]["text"]}) == 3


def test_the_rate_is_the_share_of_words_and_a_denoiser_repairs_them():
    options = {"rate": 0.3, "attacks": "typos"}
    assert changed(add_noise({"text": TEXT}, **options)["text"]) == pytest.approx(0.3, abs=0.07)
    options = {"rate": 0.3, "attacks": "look_alikes", "denoiser": hf_firo.Denoiser(noise="attack")}
    assert changed(add_noise({"text": TEXT}, **options)["text"]) < 0.1


@pytest.mark.parametrize(
    ("options", "message"),
    [({"rate": 5}, "share of words"), ({"attacks": "several"}, "Choose out of"), ({"column": "body"}, "fn_kwargs")],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        add_noise({"text": "a text"}, **options)


def test_the_collator_is_seeded_and_has_new_noise_in_each_batch(untrained):
    tokenizer, rows = untrained().tokenizer, [{"first": TEXT[:200], "second": "it was", "label": 1}]
    one, other = (NoiseCollator(tokenizer, ["first", "second"], rate=0.5) for _ in range(2))
    first, second = (one(rows)["input_ids"].tolist() for _ in range(2))
    assert other(rows)["input_ids"].tolist() == first != second
    assert first[0].count(tokenizer.sep_token_id) == 2


def test_a_trainer_learns_from_noise_and_evaluates_on_tokenised_rows(untrained, reviews, tmp_path):
    classifier, data = untrained(), datasets.Dataset.from_dict(dict(zip(("text", "label"), reviews, strict=True)))
    options = {"learning_rate": 0.01, "remove_unused_columns": False, "report_to": "none", "save_strategy": "no"}
    arguments = TrainingArguments(tmp_path, **options, use_cpu=True)
    trainer = Trainer(classifier.model, arguments, NoiseCollator(classifier.tokenizer), data)
    trainer.train()
    assert trainer.evaluate(data.map(lambda row: classifier.tokenizer(row["text"])))["eval_loss"] < 0.2
