import json

import pytest
from huggingface_hub import ModelCard
from transformers import pipeline

from hf_firo.hub import model_card
from hf_firo.hub.shipped import shipped_folder


@pytest.fixture(scope="module")
def french(french_model):
    return pipeline("text-denoising", model=str(french_model))


def test_the_default_model_keeps_credits_licence_and_results_after_a_save(denoise, tmp_path):
    denoise.save_pretrained(tmp_path)
    card = ModelCard(str(model_card(pipeline("text-denoising", model=str(tmp_path), vocabulary=["Zorglub"]), "a/b")))
    assert (card.data.license, card.data.language) == ("cc-by-sa-4.0", ["en"])
    assert all(part in card.text for part in ("Wikipedia", "SCOWL", "## Limits", "added after training"))
    measured = json.loads((shipped_folder("hub_cards") / "default_results.json").read_bytes())["results"]
    assert measured
    assert sorted((row.dataset_name, row.metric_name, row.metric_value) for row in card.data.eval_results) == sorted(
        (row["dataset"], row["metric"], row["value"]) for row in measured
    )


def test_a_trained_model_shows_its_own_report_and_claims_no_licence(french, french_model, tmp_path):
    french.save_pretrained(tmp_path)
    card = model_card(pipeline("text-denoising", model=str(tmp_path)), "a/b")
    report = json.loads((french_model / "training.json").read_bytes())
    assert f"| F1 (%) | {report['held_out']['attack_f1']} |" in card.text
    assert f"{report['corpus_lines']:,} lines" in card.text
    assert card.data.license is None and "Wikipedia" not in card.text


def test_a_model_without_a_report_says_so(french, tmp_path):
    french.save_pretrained(tmp_path)
    (tmp_path / "training.json").unlink()
    card = model_card(pipeline("text-denoising", model=str(tmp_path)), "a/b")
    assert "No measurements" in card.text and not card.data.eval_results


def test_the_users_text_stays_text(french):
    text = "<b>x</b> {{ 6 * 7 }} | [a](b)\n---\nlicense: mit\n---\n# Title"
    card = ModelCard(
        str(model_card(french, "a/b", training_data=text, results=[{"dataset": text, "metric": "F1", "value": 1}]))
    )
    assert card.text.count(r"\<b\>x\</b\> {{ 6 \* 7 }} \| \[a\](b) --- license: mit --- \# Title") == 2
    assert card.data.license is None


@pytest.mark.parametrize(
    "facts", [{"license": "a\nb"}, {"language": ["en", 3]}, {"results": [{"metric": "F1"}]}, {"training_data": 4}]
)
def test_bad_facts_are_refused(french, facts):
    with pytest.raises((TypeError, ValueError), match="Expected"):
        model_card(french, "a/b", **facts)
