import pytest
import torch
from transformers import pipeline

from hf_firo.baselines import ScRNN
from hf_firo.baselines.budget import Budget
from hf_firo.baselines.convergence import Learner
from hf_firo.baselines.training import PAPER_MODELS, train_baselines

NOISY, CLEAN = "Le boulangfr prépre les lgéumes.", "Le boulanger prépare les légumes."
SMALL = {"firo_width": 8, "firo_learning_rate": 0.02, "batch_words": 300, "word_frequencies": ()}


def train(corpus, folder, **budget):
    lines = corpus.read_text(encoding="utf-8").splitlines()
    return train_baselines([[lines]], Budget(**SMALL | budget), folder, torch.device("cpu"), 0)


@pytest.fixture(scope="module")
def trained(french_corpus, tmp_path_factory):
    folder = tmp_path_factory.mktemp("baselines")
    train(french_corpus, folder, round_batches=40, max_rounds=2)
    return folder


def test_every_corrector_learns_to_repair(trained):
    correctors = [pipeline("text-denoising", model=str(trained / name), threshold=0) for name in PAPER_MODELS]
    for corrector in [*correctors, ScRNN.from_pretrained(trained / "scrnn")]:
        assert corrector(NOISY)[0]["denoised_text"] == CLEAN


def test_scrnn_reads_each_text_alike_in_any_batch(trained):
    scrnn, texts = (
        ScRNN.from_pretrained(trained / "scrnn"),
        [["le", "gâteau"], [], ["la"] * 9, ["du"], ["ton", "frère"]],
    )
    alone = torch.cat([scrnn.read([tokens]) for tokens in texts if tokens])
    torch.testing.assert_close(scrnn.read(texts), alone)
    assert scrnn(["", " "]) == [{"denoised_text": text, "corrections": []} for text in ("", " ")]


def test_the_backoffs_differ_on_words_outside_the_vocabulary(tmp_path):
    scrnn = ScRNN(["film"], "film")
    scrnn.network["output"].bias.data[-1] = 100
    scrnn.save_pretrained(tmp_path)
    assert ScRNN.from_pretrained(tmp_path)("a zebra, 2")[0]["denoised_text"] == "a zebra, 2"
    assert ScRNN.from_pretrained(tmp_path, backoff="unknown")("a zebra, 2")[0]["denoised_text"] == "[UNK] [UNK], 2"


def test_a_killed_run_ends_as_an_unbroken_one(french_corpus, tmp_path, monkeypatch):
    whole = train(french_corpus, tmp_path / "whole", round_batches=2, max_rounds=3)
    end_round, calls = Learner.end_round, iter(range(7))

    def dying(self, held_out):
        if next(calls, None) is None:
            raise KeyboardInterrupt
        end_round(self, held_out)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Learner, "end_round", dying)
        train(french_corpus, tmp_path / "broken", round_batches=2, max_rounds=3)
    assert train(french_corpus, tmp_path / "broken", round_batches=2, max_rounds=3) == whole


def test_a_learner_stops_only_after_its_loss_has_levelled_off(tmp_path):
    network = torch.nn.Linear(1, 1)
    learner = Learner(network, lambda loss: torch.tensor(loss), 0.1, tmp_path)
    for loss in [8.0, 4.0, 2.0] + [1.0] * 6:
        learner.end_round([loss])
        assert not learner.converged
    learner.end_round([1.0])
    assert learner.converged
    assert Learner(network, lambda loss: loss, 0.1, tmp_path).converged
