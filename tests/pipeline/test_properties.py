from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hf_firo.engine.features.word_features import WIDE_REACH
from hf_firo.engine.noises import noise_for
from hf_firo.engine.settings import NOISES
from hf_firo.engine.streaming import denoise_stream
from hf_firo.engine.text import sections

PIECES = [
    *("teh", "recieved", "Definately", "WRNOG", "form", "a", "the", "infor mation", "alot", "dont", "n't", "'s"),
    *("t\u0435rrible", "b0ring", "ter\u200brible", "sooooo", "İ", "ß", "\ud83d", "\0", "😀", "é", "e\u0301"),
    *(" ", " ", " ", " ", " ", "\n", "\r\n", "\r", ".", ",", "’", "`", "\n```\n", "<b>", "/", "-"),
    *("id.iot", "f r e e", "$cam", "impor-\n", "tant", "\ufb01", "letmeknow", "don;t", "|", "*", "𝐚𝐛", "\xad"),
    *("dont'", "presiden-\n", "tial", "comp7uter", "2 gm", "lt", "ter mi ", "nto", "ipossible", "br****ant", "i5"),
    *("eciency", "nally"),
]
texts = st.lists(st.sampled_from(PIECES) | st.text(st.characters(), max_size=3), max_size=30).map("".join)
noises = st.sampled_from(NOISES)
options = st.fixed_dictionaries({"noise": noises, "noise_rate": st.sampled_from([None, 0.3]), "protect": st.booleans()})


@given(texts | st.text(st.characters()), options)
def test_corrections_rebuild_the_output(denoise, text, options):
    [result] = denoise(text, threshold=0, **options)
    rebuilt, position = "", 0
    for correction in result["corrections"]:
        assert position <= correction["start"] < correction["end"]
        assert text[correction["start"] : correction["end"]] == correction["original"] != correction["replacement"]
        rebuilt += text[position : correction["start"]] + correction["replacement"]
        position = correction["end"]
    assert rebuilt + text[position:] == result["denoised_text"]


@given(st.lists(texts, max_size=6), st.none() | st.integers(1, 4), options)
def test_batching_changes_nothing(denoise, batch, batch_size, options):
    assert denoise(batch, batch_size=batch_size, **options) == [denoise(text, **options)[0] for text in batch]


@pytest.mark.parametrize("noise", NOISES)
@pytest.mark.parametrize("before", ["a list-", "a list- ", "it was origi", "the end."])
def test_a_text_does_not_go_on_from_the_one_before_it(denoise, before, noise):
    for text in ("eciency was low", "nally agreed", "tial race", "lt was late"):
        assert denoise([before, text], noise=noise)[1:] == denoise(text, noise=noise)


@given(texts, options)
def test_an_unrelated_word_of_the_user_changes_nothing(denoise, text, options):
    assert denoise(text, vocabulary=["zorbulate"], **options) == denoise(text, **options)


@given(texts, options, st.data())
def test_streaming_agrees_with_the_whole_text(denoise, text, options, data):
    cuts = sorted(data.draw(st.lists(st.integers(0, len(text)), max_size=5)))
    pieces = [text[start:end] for start, end in zip([0, *cuts], [*cuts, len(text)], strict=True)]
    parts = [part for batch in denoise_stream(denoise.engine(**options), pieces) for part in batch]
    [whole] = denoise(text, **options)
    assert "".join(part.denoised_text + part.line_end for part in parts) == whole["denoised_text"]


@pytest.mark.parametrize("noise", NOISES)
@pytest.mark.parametrize("text", ["the presiden-\ntial race\n", "He came.\nlt was late\n", "impor-\ntant-\nly so\n"])
def test_a_pipe_that_delivers_lines_apart_agrees_with_the_whole_text(denoise, text, noise):
    parts = [part for batch in denoise_stream(denoise.engine(noise=noise), text.splitlines(True)) for part in batch]
    assert (
        "".join(part.denoised_text + part.line_end for part in parts) == denoise(text, noise=noise)[0]["denoised_text"]
    )


@pytest.mark.parametrize("noise", NOISES)
def test_an_endless_chain_of_overlaps_is_cut_by_its_content(denoise, monkeypatch, noise):
    text = "".join(Random(0).choices(["ter mi ", "ter mi ", "ter mi nal ", "in ter "], k=6000))
    whole = denoise(text, noise=noise, threshold=0)
    monkeypatch.setattr(sections, "SECTION_LENGTH", 2 * sections.MARGIN + 101)
    monkeypatch.setattr("hf_firo.engine.denoiser.SECTION_LENGTH", sections.SECTION_LENGTH)
    assert denoise(text, noise=noise, threshold=0) == whole


@pytest.mark.parametrize(("seed", "noise"), [*enumerate(["human", "query", "attack", "auto", "ocr", "ocr"])])
def test_cutting_a_long_line_changes_nothing(denoise, monkeypatch, seed, noise):
    random = Random(seed)
    pieces = [piece for piece in PIECES if seed % 2 or "\n" not in piece] + [" "] * 20
    text = "".join(random.choices([*pieces, "x" * 90, "/" * 700, " " * 150], k=12_000))
    [whole] = denoise(text, noise=noise)
    monkeypatch.setattr(sections, "SECTION_LENGTH", 2 * sections.MARGIN + 101)
    monkeypatch.setattr("hf_firo.engine.denoiser.SECTION_LENGTH", sections.SECTION_LENGTH)
    assert len(list(sections.sections(sections.slices(text)))) > 3
    assert len(whole["corrections"]) > 100
    assert denoise(text, noise=noise) == [whole]
    engine = denoise.engine(noise=noise)
    parts = [part for batch in denoise_stream(engine, sections.slices(text)) for part in batch]
    assert "".join(part.denoised_text + part.line_end for part in parts) == whole["denoised_text"]


@given(st.lists(st.sampled_from(["teh", "cat", "sat", "form", "wrnog", "und", "Paris", ",", "7"]), max_size=6))
@pytest.mark.parametrize("noise", ["human", "attack"])
def test_words_outside_the_window_have_no_effect(denoise, noise, far):
    reach = max(WIDE_REACH, noise_for(noise, None, ()).far_reach) + 1
    filler = (["that", "it", "was", "a"] * reach, ["day", "in", "the", "park"] * reach)
    middle = [*filler[0][-reach:], "wram", *filler[1][:reach]]

    def verdict(words):
        corrections = denoise(" ".join(words), top_k=3, noise=noise)[0]["corrections"]
        return next((fix["score"], fix["alternatives"]) for fix in corrections if fix["original"] == "wram")

    assert verdict([*far, *middle, *far]) == verdict(middle)
