from pathlib import Path

import numpy as np
import pytest
from transformers import pipeline

import hf_firo
from hf_firo.adaptation import adapting
from hf_firo.engine.features.counts import LOG_COUNT


def repaired(denoise, text, **options):
    return denoise(text, **options)[0]["denoised_text"]


def test_the_folder_loads_and_repairs_the_new_words(adapted, small_model):
    noisy, clean = "Please check the quenthirx today.", "Please check the quenthrix today."
    assert repaired(pipeline("text-denoising", model=str(small_model)), noisy) != clean
    for denoise in (adapted, pipeline("text-denoising", model=adapted.model.name_or_path)):
        assert repaired(denoise, noisy) == repaired(denoise, clean) == clean


def test_a_frequent_typo_is_repaired_and_becomes_no_word(adapted, verdicts):
    assert verdicts(adapted)["zorbulater"] == ("typo", "zorbulator")
    assert verdicts(adapted)["zorbulator"] == verdicts(adapted)["SkyDrax"] == ("word", "")
    assert "zorbulater" not in adapted.tokenizer.get_vocab()
    assert repaired(adapted, "We replaced the zorbulater today.") == "We replaced the zorbulator today."


def test_rare_words_addresses_and_numbers_are_in_no_file(adapted):
    saved = b"".join(path.read_bytes() for path in Path(adapted.model.name_or_path).iterdir()).lower()
    assert b"brennicott" in saved
    for secret in (b"okonbury", b"thessaly", b"vexmorrow", b"plinthco", b"5550199", b"kx4471z"):
        assert secret not in saved


def test_a_rare_word_that_the_model_knows_leaves_its_counts_as_they_were(adapt, small_model):
    before = pipeline("text-denoising", model=str(small_model)).tokenizer.lexicon()
    rarest = min(
        filter(str.isalpha, before.vocabulary.words), key=lambda w: before.counts.words[before.vocabulary.ids[w], 1]
    )
    after = adapt([rarest] * 2).tokenizer.lexicon()
    assert np.array_equal(before.counts.words, after.counts.words)


def test_held_out_figures_show_the_gain(adapted):
    [facts] = adapted.training_report()["adaptations"]
    before, after = (facts["held_out"][when] for when in ("before", "after"))
    assert before["new_word_typos_repaired"] < 50 < 80 < after["new_word_typos_repaired"]


def test_adapting_again_keeps_what_was_learned(adapt, adapted):
    again = adapt(["We sold the plovendar today."] * 20, model=adapted.model.name_or_path)
    assert repaired(again, "We sold the plovendra and the quenthirx.") == "We sold the plovendar and the quenthrix."
    assert len(again.training_report()["adaptations"]) == 2
    word = adapted.tokenizer.get_vocab()["quenthrix"]
    assert len({model.tokenizer.lexicon().counts.words[word, LOG_COUNT] for model in (adapted, again)}) == 1


def test_a_corrected_table_overrules(adapt, tickets, verdicts, tmp_path):
    table = tmp_path / "words.csv"
    rows = [
        "Word;Kind;Correction",
        "zorbulater;Word;",
        "Brennicott;skip;",
        "",
        "glimvane;typo;glimwane",
        "Tarnhex;word;",
    ]
    table.write_text("\r\n".join(rows), encoding="utf-8-sig")
    denoise = adapt(tickets, words=table)
    vocabulary = denoise.tokenizer.get_vocab().keys()
    assert {"zorbulater", "glimwane", "tarnhex", "quenthrix"} <= vocabulary
    assert not {"brennicott", "glimvane"} & vocabulary
    assert verdicts(denoise)["Brennicott"] == ("skip", "")
    assert repaired(denoise, "We replaced a new glimvane today.") == "We replaced a new glimwane today."


def test_a_skipped_name_stays_out_in_any_spelling_and_in_later_rounds(adapt, verdicts, tmp_path):
    (tmp_path / "words.csv").write_text("word,kind,correction\nBrennicott,skip,\n")
    spellings = ["Brennicott"] * 9 + ["Brenicott", "Brennicott's", "Brenikot", "mrbrennicott"]
    texts = [f"We asked {name} for the quenthrix." for name in spellings] * 4
    first = adapt(texts, words=tmp_path / "words.csv", pairs=[("Ask Brenncot.", "Ask Brennicott.")] * 4)
    folder = Path(first.model.name_or_path)
    for denoise in (first, adapt(texts, words=folder / "words.csv"), adapt(texts, model=folder)):
        assert "quenthrix" in denoise.tokenizer.get_vocab()
        assert not [word for word in denoise.tokenizer.get_vocab() if "bren" in word]
        assert {word: kind for word, (kind, _) in verdicts(denoise).items() if "bren" in word.lower()} == {
            "Brennicott": "skip"
        }


def test_a_word_counts_once_in_a_text_and_never_where_it_is_quoted(adapt):
    message = "Okonbury has the quenthrix. " * 400
    replies = [f"Thanks for the quenthrix.\r\n > > {message}\n>Okonbury"] * 3
    vocabulary = adapt([message, *replies], pairs=[("Okonbry " * 5, "Okonbury " * 5)]).tokenizer.get_vocab()
    assert "quenthrix" in vocabulary
    assert "okonbury" not in vocabulary


def test_one_long_text_teaches_nothing_and_says_so(adapt):
    with pytest.warns(UserWarning, match="a text of its own"):
        adapt(["We sold the quenthrix. " * 400])


def test_a_rarer_spelling_is_no_typo_of_a_word_that_only_the_corpus_has(adapt, verdicts):
    texts = [f"The signs of {name} disease vary." for name in ["Behcet"] * 6 + ["Behet"] * 26]
    denoise = adapt(texts)
    assert verdicts(denoise)["Behcet"] == ("word", "")
    assert repaired(denoise, texts[0]) == texts[0]


def test_rejected_corrections_stay_rejected(adapt, small_model, tmp_path):
    (tmp_path / "review.csv").write_text("verdict,original,replacement\nreject,teh,the\n")
    pairs = [("We saw teh door.", "We saw the door.")] * 3
    assert repaired(adapt([], pairs=pairs), pairs[0][0]) == pairs[0][1]
    first = adapt([], pairs=pairs, reviewed=tmp_path / "review.csv")
    second = adapt([], pairs=pairs, model=first.model.name_or_path)
    for denoise in (first, second, hf_firo.Denoiser(second.model.name_or_path)):
        assert repaired(denoise, pairs[0][0]) == pairs[0][0]


def test_pairs_may_be_a_path(adapt, verdicts, tmp_path):
    (tmp_path / "log.csv").write_text("Noisy;Clean\n" + "the qtx;the quenthrix\n" * 3)
    assert verdicts(adapt([], pairs=tmp_path / "log.csv"))["qtx"] == ("typo", "quenthrix")


def test_a_known_word_that_the_table_calls_a_typo_leaves_the_model(adapt, adapted, tickets, tmp_path):
    (tmp_path / "words.csv").write_text("word,kind,correction\nzorbulator,typo,zorbulatrix\n")
    denoise = adapt(tickets, model=adapted.model.name_or_path, words=tmp_path / "words.csv")
    assert "zorbulator" not in denoise.tokenizer.get_vocab()
    assert repaired(denoise, "We replaced the zorbulator today.") == "We replaced the zorbulatrix today."
    assert "RETIRED" not in repaired(denoise, "We replaced the zorbulater today.")


def test_the_table_as_it_was_written_changes_no_verdict(adapt, adapted, tickets, verdicts):
    assert verdicts(adapt(tickets, words=Path(adapted.model.name_or_path, "words.csv"))) == verdicts(adapted)


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("door,maybe,", "kind to be one of .* line 2"),
        ("=cmd(),word,", "one word of at most"),
        ("dorr,typo,", "correction"),
        ("dorr,typo,door\ndorr,word,", "only once on line 3"),
        ("dorr,typo,doorr\ndoorr,typo,door", "a right word as the correction"),
        ("dörr,word,", "CSV UTF-8"),
    ],
)
def test_a_faulty_table_is_refused(adapt, tmp_path, rows, cause):
    (tmp_path / "words.csv").write_text(f"word,kind,correction\n{rows}\n", encoding="cp1252")
    with pytest.raises(ValueError, match=cause):
        adapt(["Some text."], words=tmp_path / "words.csv")


def test_pairs_teach_slips_that_no_edit_explains(adapt, adapted, tickets, verdicts):
    noisy, clean = "Please check the qtx today.", "Please check the quenthrix today."
    taught = adapt(tickets, pairs=[(noisy, clean)] * 3 + [{"noisy": "every cat", "clean": "every door"}])
    assert repaired(adapted, noisy) != clean == repaired(taught, noisy)
    assert verdicts(taught)["qtx"] == ("typo", "quenthrix")
    assert "cat" not in verdicts(taught)


@pytest.mark.parametrize(
    ("texts", "options", "error", "cause"),
    [
        (["", " \n"], {}, ValueError, "got none"),
        ("tickets.txt", {}, TypeError, "many texts"),
        ({"text": ["One."]}, {}, TypeError, "table"),
        (["One.", None], {}, TypeError, "position 1"),
        (["One."], {"pairs": ["ab"]}, TypeError, "pair 1"),
        (["One."], {"pairs": [("a" * 5000, "a")]}, ValueError, "at most 4,000"),
        (["One."], {"min_count": 0}, ValueError, "min_count"),
        (["One."], {"model": "./nowhere"}, FileNotFoundError, "model folder"),
    ],
)
def test_bad_input_is_refused_and_leaves_nothing(small_model, tmp_path, texts, options, error, cause):
    with pytest.raises(error, match=cause):
        hf_firo.adapt(texts, tmp_path / "model", **{"model": small_model} | options)
    assert not list(tmp_path.iterdir())


def test_a_folder_in_use_is_refused_before_any_text_is_read(tmp_path):
    (tmp_path / "notes.txt").write_text("Mine.")
    texts = iter(["One."])
    with pytest.raises(FileExistsError, match="in use"):
        hf_firo.adapt(texts, tmp_path)
    assert list(texts) == ["One."]


def test_an_interruption_while_saving_leaves_nothing(small_model, tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(adapting, "write_table", interrupt)
    with pytest.raises(KeyboardInterrupt):
        hf_firo.adapt(["One."], tmp_path / "model", model=small_model)
    assert not list(tmp_path.iterdir())
