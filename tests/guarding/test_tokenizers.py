import pickle

import numpy as np
import pytest
from transformers import AutoTokenizer, DataCollatorWithPadding

from hf_firo import Denoiser, guard, load_guarded

NOISY, CLEAN = "I dont know wether Angela Merkel came.", "I don't know whether Angela Merkel came."
SECOND, CLEAN_SECOND = "We recieved teh parcel from Paris.", "We received the parcel from Paris."


@pytest.fixture(scope="module")
def bare():
    return AutoTokenizer.from_pretrained("dslim/bert-base-NER")


@pytest.fixture(scope="module")
def guarded(bare):
    return guard(bare, Denoiser())


@pytest.mark.parametrize(
    "call",
    [
        lambda tokenizer, a, b: tokenizer(a, b),
        lambda tokenizer, a, b: tokenizer(text_pair=[b, a], text=[a, b], padding="max_length", max_length=32),
        lambda tokenizer, a, b: tokenizer([(a, b)], truncation="only_first"),
        lambda tokenizer, a, b: tokenizer(a.split(), b.split(), is_split_into_words=True),
        lambda tokenizer, a, b: tokenizer([a.split(), [], b.split()], is_split_into_words=True),
        lambda tokenizer, a, b: tokenizer.encode(a, b),
        lambda tokenizer, a, b: tokenizer.tokenize(a),
        lambda tokenizer, a, b: tokenizer.decode(tokenizer("", return_offsets_mapping=True)["input_ids"]),
        lambda tokenizer, a, b: tokenizer.apply_chat_template(
            [{"role": "user", "content": a}],
            documents=[{"title": b, "text": a}],
            chat_template="{{ messages }} {{ documents }} teh end",
            tokenize=False,
        ),
    ],
)
def test_every_text_is_repaired(bare, guarded, call):
    assert call(guarded, NOISY, SECOND) == call(bare, CLEAN, CLEAN_SECOND)


def spans(encoded, row, texts):
    """What each token stands for in the user's texts."""
    offsets = np.asarray(encoded["offset_mapping"][row]).tolist()
    parts = zip(encoded.tokens(row), encoded.sequence_ids(row), offsets, strict=True)
    return {token: texts[own][start:end] for token, own, (start, end) in parts if own is not None}


@pytest.mark.parametrize("tensors", [None, "pt", "np"])
@pytest.mark.parametrize("windows", [{}, {"max_length": 18, "truncation": "only_second", "stride": 1}])
def test_offsets_index_the_users_texts(guarded, tensors, windows):
    pairs = [(NOISY, SECOND), (SECOND, NOISY)]
    options = {"return_offsets_mapping": True, "return_overflowing_tokens": bool(windows), "padding": True}
    encoded = guarded(*map(list, zip(*pairs, strict=True)), return_tensors=tensors, **options, **windows)
    samples = encoded.get("overflow_to_sample_mapping", [0, 1])
    assert len(samples) > 2 or not windows
    written = {"whether": "wether", "received": "recieved", "the": "teh", "'": ""}
    for row, sample in enumerate(samples):
        found = spans(encoded, row, pairs[int(sample)])
        assert found == {token: written.get(token, token.removeprefix("##")) for token in found}


def test_so_do_the_methods_of_an_encoding(guarded):
    encoded = pickle.loads(pickle.dumps(guarded(NOISY, return_offsets_mapping=True)))
    token, start = encoded.tokens().index("Angela"), NOISY.index("Angela")
    word = encoded.token_to_word(token)
    assert encoded["offset_mapping"][token] == encoded.token_to_chars(token) == (start, start + 6)
    assert encoded.word_to_chars(word) == encoded[0].offsets[token] == (start, start + 6)
    assert (encoded.char_to_token(start), encoded.char_to_word(start + 5)) == (token, word)
    assert encoded.token_to_chars(0) is encoded.char_to_token(1) is None


def test_tags_stay_in_step(guarded):
    words = ["She", "lives", "inthe", "won", "derful", "city", "of", "Lonndon"]
    encoded, [repair] = guarded([words], is_split_into_words=True, return_offsets_mapping=True, return_corrections=True)
    assert repair["text"] == words
    assert repair["denoised_text"] == ["She", "lives", "in the", "won", "derful", "city", "of", "London"]
    assert set(encoded.word_ids(0)) == {None, *range(len(words))}
    tokens = zip(encoded.tokens(0), encoded.word_ids(0), encoded["offset_mapping"][0], strict=True)
    found = {token: words[word][start:end] for token, word, (start, end) in tokens if word is not None}
    assert [found[token] for token in ("in", "the", "London")] == ["in", "the", "Lonndon"]


def test_the_user_says_whether_targets_are_repaired(bare, guarded):
    with pytest.raises(TypeError, match="keep_fields=\\['text_target'\\]"):
        guarded(NOISY, text_target=SECOND)
    for option, target in (("text_fields", CLEAN_SECOND), ("keep_fields", SECOND)):
        told = guard(bare, guarded.denoiser, **{option: ["text_target"]})
        assert told(NOISY, text_target=SECOND) == bare(CLEAN, text_target=target)


def test_it_serves_a_collator_and_is_saved(bare, guarded, tmp_path):
    batch = DataCollatorWithPadding(guarded)([guarded(NOISY), guarded("Hi")])
    assert batch["input_ids"][0].tolist() == bare(CLEAN)["input_ids"]
    assert len(guarded) == len(bare)
    guarded.save_pretrained(tmp_path)
    assert load_guarded(tmp_path)(NOISY) == bare(CLEAN)
