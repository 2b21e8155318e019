import json
from itertools import count

import pytest
from transformers import AutoModelForSequenceClassification, AutoTokenizer, pipeline

from hf_firo import certify, guard
from hf_firo.auditing.auditing import audit
from hf_firo.auditing.comparing import compare
from hf_firo.auditing.intervals import paired_gain, share
from hf_firo.auditing.searching import search
from hf_firo.certification.targets import Target
from hf_firo.cli import main

PRAISE = ("wonderful", "beautiful", "excellent", "magnificent")
TEXTS = [f"{start} {word} <b>" for word in PRAISE for start in ("a", "so", "it is", "1", "2", "3")]


def praises(texts):
    return [[0.5, float(any(word in "".join(text).split() for word in PRAISE))] for text in texts]


@pytest.fixture(scope="module")
def report():
    return audit(praises, TEXTS, [1] * len(TEXTS), name="<i>keywords", data="reviews", time_limit=None, progress=False)


def values(report, measure):
    return [figure["value"] for figure in report.figures["measures"][measure]["scores"].values()]


def test_the_guard_helps_a_brittle_classifier(report):
    assert values(report, "clean") == [100, 100] and values(report, "certified")[0] == 0
    assert values(report, "typos")[0] == 0 and report.figures["measures"]["typos"]["gain"]["low"] > 50
    assert report.verdict.startswith("The bare classifier has an accuracy of 100% on clean text and 0% with everyday")
    assert "; the guard gains " in report.verdict and "| Certified " in str(report)


def test_the_certified_figure_is_that_of_certify(report):
    guarded = guard(praises, noise="attack")
    proven = [certify(guarded, text).verdict == "certified" for text in TEXTS]
    assert report.figures["measures"]["certified"]["scores"]["Guarded"] == share(proven)
    assert values(report, "exhaustive")[1] <= values(report, "certified")[1]


def test_flipped_examples_flip_and_stay_text(report):
    examples, models = report.figures["examples"], {"Bare": praises, "Guarded": guard(praises, noise="attack")}
    assert examples and all(models[one["model"]]([one["changed_text"]]) == [[0.5, 0]] for one in examples)
    page = report.to_html()
    assert "</mark> &lt;b&gt;" in page and "Audit of &lt;i&gt;keywords" in page and "24 of 24 texts in reviews" in page


def test_a_loss_is_called_one():
    models = {"Before": praises, "After": guard(praises, lambda texts: [""] * len(texts))}
    report = compare(models, TEXTS, measures=["clean"], progress=False)
    assert report.verdict.endswith("“After” shows no clear gain on these texts, and loses 100 points on clean text.")


def test_without_labels_the_reference_decides():
    report = compare({"A": praises}, ["dull", "wonderful"], reference=lambda texts: [[0, 1]], measures=["clean"])
    assert values(report, "clean") == [50] and not report.figures["labelled"]


def test_the_time_limit_is_kept_by_sampling(monkeypatch):
    ticks = count()
    monkeypatch.setattr("time.monotonic", lambda: next(ticks))
    report = compare({"A": praises, "B": praises}, TEXTS * 50, time_limit=200, progress=False)
    counts = {name: own["texts"] for name, own in report.figures["measures"].items()}
    assert 0 < counts["certified"] == counts["exhaustive"] < counts["clean"] < 100 and next(ticks) < 210
    report = compare({"A": praises}, TEXTS, time_limit=1, progress=False)
    assert "not measured" in report.table() and report.verdict.startswith("Too few texts")


def test_a_text_that_outlasts_its_share_of_the_time_is_neither_proven_nor_broken(monkeypatch):
    monkeypatch.setattr("hf_firo.auditing.measuring._budget", lambda *_: 200)

    def holds_all_but_praise(texts):
        return [[0.5, float("wonderful" in text or text.startswith("1 "))] for text in texts]

    texts = ["1 magnificent", *["wonderful"] * 19]
    report = audit(holds_all_but_praise, texts, [1] * 20, measures=["certified", "exhaustive"], progress=False)
    for measure in report.figures["measures"].values():
        assert (measure["scores"]["Bare"]["value"], measure["scores"]["Bare"]["most"]) == (0, 5)
    assert "at most 5%" in report.verdict and "at least 95 points against every single typo" in report.verdict
    assert "| 0.0 … 5.0 (0.0 to 23.6) |" in report.table() and "neither flipped nor proven" in report.table()


def test_pairs_and_texts_past_the_limits():
    report = audit(praises, [("so ", "wonderful"), ("x" * 101, "")], measures=["typos"], progress=False)
    [example] = report.figures["examples"]
    [(start, end)] = example["spans"]
    assert (start, end, report.figures["left_out"]) == (4, len(example["changed_text"]), 1)


def test_a_scikit_learn_pipeline():
    pytest.importorskip("sklearn")
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.pipeline import make_pipeline
    from sklearn.svm import LinearSVC

    texts, labels = ["wonderful", "terrible", "ordinary"], ["up", "down", "flat"]
    report = audit(make_pipeline(TfidfVectorizer(), LinearSVC()).fit(texts, labels), texts, labels, progress=False)
    assert values(report, "clean") == [100, 100] and values(report, "typos") == [33.3, 100]


def test_the_search_takes_the_best_edit_at_each_step():
    def counts_words(texts):
        return [[3 * ("big" in text) + 2 * ("wet" in text) + ("sun" in text), 1.5] for text in texts]

    target, examples = Target.of(counts_words), [("sun wet big",)]
    assert [*search(target, examples)] == [None]
    [(text,)] = search(target, examples, max_words=2)
    assert text.startswith("sun ") and counts_words([text]) == [[1, 1.5]]


def test_intervals():
    assert share([True] * 8 + [False] * 2) == {"value": 80, "low": 49.0, "high": 94.3}
    # 150 gained and 86 lost, of 1,600: 64 / 1602 ± 1.96 √(237 - 64² / 1602) / 1602.
    before, after = [False] * 150 + [True] * 1450, [True] * 150 + [False] * 86 + [True] * 1364
    assert paired_gain(before, after) == {"value": 4, "low": 2.1, "high": 5.9}
    for size in (1, 2, 7, 1000):
        for figure in (share([True] * size), share([False] * size), paired_gain([False] * size, [True] * size)):
            assert -100 <= figure["low"] <= figure["value"] <= figure["high"] <= 100


def test_bad_input():
    for options, message in (
        ({"measures": ["all"]}, "measures"),
        ({"time_limit": 0}, "time"),
        ({"kinds": "x"}, "kinds"),
    ):
        with pytest.raises(ValueError, match=message):
            audit(praises, TEXTS, **options)


def test_the_command_audits_a_saved_guard(tiny_backbone, tmp_path, capsys):
    model = AutoModelForSequenceClassification.from_pretrained(tiny_backbone)
    classifier = pipeline("text-classification", model=model, tokenizer=AutoTokenizer.from_pretrained(tiny_backbone))
    guard(classifier, noise="query").save_pretrained(tmp_path / "saved")
    (tmp_path / "a.csv").write_text(f"review\nso fine\nok {'1 ' * 200}\n")
    command = ["audit", "--classifier", str(tmp_path / "saved"), str(tmp_path / "a.csv"), "--column", "review"]
    assert main([*command, "--output", str(tmp_path / "a.html")]) == 0
    figures = json.loads((tmp_path / "a.json").read_text())
    assert (figures["denoisers"]["Guarded"]["noise"], figures["truncated"], figures["data"]) == ("query", 1, "a.csv")
    assert figures["verdict"] in capsys.readouterr().out and figures["verdict"] in (tmp_path / "a.html").read_text()
    assert main([*command, "--output", str(tmp_path / "b.html"), "--noise", "ocr"]) == 1
    assert "has its own" in capsys.readouterr().err
