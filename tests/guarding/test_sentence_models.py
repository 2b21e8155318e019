import datasets
import numpy as np
import pytest
import torch
from sentence_transformers import InputExample
from sentence_transformers.cross_encoder.evaluation import CrossEncoderCorrelationEvaluator
from sentence_transformers.evaluation import EmbeddingSimilarityEvaluator, InformationRetrievalEvaluator

from hf_firo import guard

NOISY = ["teh cat", "teh red dog", "in teh house", "teh end of teh road"]
CLEAN = [text.replace("teh", "the") for text in NOISY]


def same(one, other):
    return np.array_equal(one, other)


@pytest.mark.parametrize("method", ["encode", "encode_query", "encode_document"])
def test_texts_are_repaired_and_prompts_are_not(embedder, fix_teh, method):
    guarded, bare = getattr(guard(embedder, fix_teh), method), getattr(embedder, method)
    assert not same(bare(NOISY), bare(CLEAN))
    for texts in (NOISY, tuple(NOISY), np.array(NOISY), datasets.Dataset.from_dict({"text": NOISY})["text"]):
        assert same(guarded(texts), bare(CLEAN))
    assert same(guarded(sentences=NOISY[0], prompt="teh "), bare(CLEAN[0], prompt="teh "))
    vectors, repairs = guarded(NOISY, return_corrections=True)
    assert same(vectors, bare(CLEAN))
    assert [repair["denoised_text"] for repair in repairs] == CLEAN


def test_queries_only(embedder, reranker, fix_teh):
    guarded = guard(embedder, fix_teh, queries_only=True)
    for vectors in (guarded.encode_query(NOISY), guarded.encode(NOISY, "query")):
        assert same(vectors, embedder.encode_query(CLEAN))
    assert same(guarded.encode_document(NOISY), embedder.encode_document(NOISY))
    assert same(guarded.encode(NOISY), embedder.encode(NOISY))
    guarded = guard(reranker, fix_teh, queries_only=True)
    assert guarded.predict(NOISY[:2]) == reranker.predict([CLEAN[0], NOISY[1]])
    assert same(guarded.predict([NOISY[:2], NOISY[2:]]), reranker.predict([*zip(CLEAN[::2], NOISY[1::2], strict=True)]))
    assert guarded.rank(NOISY[0], NOISY) == reranker.rank(CLEAN[0], NOISY)


def test_reranking(reranker, fix_teh):
    guarded = guard(reranker, fix_teh)
    assert guarded.predict(NOISY[:2]) == reranker.predict(CLEAN[:2]) != reranker.predict(NOISY[:2])
    assert same(guarded.predict(sentences=[NOISY[:2], NOISY[2:]]), reranker.predict([CLEAN[:2], CLEAN[2:]]))
    expected = [hit | {"text": NOISY[hit["corpus_id"]]} for hit in reranker.rank(CLEAN[0], CLEAN, top_k=3)]
    assert guarded.rank(NOISY[0], NOISY, top_k=3, return_documents=True) == expected


def test_the_librarys_evaluators(embedder, reranker, fix_teh):
    def evaluators(texts):
        corpus, scores = dict(zip("abcd", texts, strict=True)), [0.1, 0.9, 0.4, 0.6]
        return [
            InformationRetrievalEvaluator(corpus, corpus, {"a": {"b"}, "b": {"c"}, "c": {"c"}}),
            EmbeddingSimilarityEvaluator(texts, texts[1:] + texts[:1], scores),
            CrossEncoderCorrelationEvaluator([[texts[0], text] for text in texts], scores),
        ]

    for model, noisy, clean in zip([embedder, embedder, reranker], evaluators(NOISY), evaluators(CLEAN), strict=True):
        assert noisy(guard(model, fix_teh)) == clean(model)
    noisy, clean = evaluators(NOISY)[1], evaluators(CLEAN)[1]
    assert guard(embedder, fix_teh).evaluate(noisy) == clean(embedder) != noisy(embedder)


def test_no_method_goes_round_the_denoiser(embedder, fix_teh, monkeypatch):
    guarded, tokens = guard(embedder, fix_teh), embedder.tokenize(CLEAN)["input_ids"]
    assert guarded.to("cpu").eval().float() is guarded
    assert torch.equal(guarded.tokenize(NOISY)["input_ids"], tokens)
    [features], _ = guarded.smart_batching_collate([InputExample(texts=[text]) for text in NOISY])
    assert torch.equal(features["input_ids"], tokens)
    monkeypatch.setattr(type(embedder), "encode_anew", lambda self, texts: self.encode(texts), raising=False)
    for name in ("fit", "save_to_hub", "encode_anew"):
        with pytest.raises(AttributeError, match="go round"):
            getattr(guarded, name)


def test_attributes_are_the_models(embedder, fix_teh, monkeypatch):
    guarded = guard(embedder, fix_teh)
    monkeypatch.setattr(embedder, "truncate_dim", None)
    guarded.truncate_dim = 4
    assert guarded.encode("a").shape == (4,)
    assert guarded[0] is embedder[0]
    assert guarded.similarity(np.ones((1, 4)), np.ones((1, 4))).item() == pytest.approx(1)
