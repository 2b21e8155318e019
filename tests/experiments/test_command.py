import json
import shutil

import pytest

import hf_firo
from hf_firo.cli import main
from hf_firo.experiments import fingerprints, task_models
from hf_firo.experiments.report import write_report
from hf_firo.experiments.systems import SYSTEMS

SETTINGS = [
    "epochs=12",
    "learning_rate=0.01",
    "max_words=2",
    "beam_width=2",
    "examples=6",
    "adversarial_rows=8",
    "adversarial_held_out=4",
    "stability_texts=2",
    "firo_width=8",
    "batch_words=200",
    "round_batches=20",
    "max_rounds=1",
    "word_frequencies=[]",
]


@pytest.fixture(scope="module")
def benchmark(data, tiny_backbone, tmp_path_factory):
    cache = tmp_path_factory.mktemp("cache")
    fixed = ["--preset", "small", "--data", data, "--backbone", tiny_backbone, "--cache", cache]
    fixed += [part for setting in SETTINGS for part in ("--set", setting)]
    return lambda output, *others: main(list(map(str, ["benchmark", *fixed, "--output", output, *others])))


@pytest.fixture(scope="module")
def output(benchmark, tmp_path_factory):
    folder = tmp_path_factory.mktemp("results")
    assert benchmark(folder, "--experiments", "baselines", "typos", "stability", "sst2", "rte", "conll2003") == 0
    return folder


def rows(folder, name):
    return json.loads((folder / f"{name}.json").read_text())["rows"]


def test_every_defence_meets_both_attacks_at_every_d(output):
    scores = {name: row["scores"] for name, row in rows(output, "sst2").items()}
    for defence, text in SYSTEMS:
        for attack in ("black_box", "white_box"):
            curve = scores[f"{defence}/{text}/{attack}"]
            assert len(curve) == 3
            assert curve == sorted(curve, reverse=True)
    assert scores["none/raw/black_box"] == scores["none/raw/white_box"]
    assert scores["none/raw/black_box"][0] == 100
    assert scores["roben/processed/white_box"][2] < scores["roben/processed/white_box_inner"][2]
    assert scores["none/raw/black_box"][2] < scores["firo/raw/white_box"][2]
    assert scores["firo/raw/certified"][1] <= scores["firo/raw/white_box"][1]


def test_the_other_experiments_measure_what_they_should(output):
    entities = {name: row["scores"] for name, row in rows(output, "conll2003").items()}
    assert entities["none/raw/black_box"][2] < entities["firo/raw/black_box"][2] <= entities["firo/raw/clean"][0] == 100
    assert rows(output, "typos")["firo_human"]["mean"]["f1"] == [100, 100, 100]
    stability = rows(output, "stability")
    assert stability["none"]["robustness"][0] == pytest.approx(1 / 11, abs=1e-4)
    assert stability["none"]["harmonic_mean"][0] < stability["firo"]["harmonic_mean"][0]


def test_the_report_has_every_table_and_plot(output):
    report = (output / "tables.md").read_text(encoding="utf-8")
    for part in (
        "the mean of SST-2, RTE",
        "Lead of hf-firo over",
        "| The paper's FiRo |",
        "hf-firo, certified",
        "Recall",
    ):
        assert part in report
    assert {path.name for path in output.glob("*.png")} == {"glue.png", "inner.png", "ablations.png", "conll2003.png"}


def test_a_second_run_makes_only_the_missing_rows_and_trains_nothing(benchmark, output, tmp_path, monkeypatch):
    shutil.copytree(output, tmp_path, dirs_exist_ok=True)
    result = json.loads((tmp_path / "sst2.json").read_text())
    del result["rows"]["roben/processed/white_box"], result["rows"]["adversarial/raw/black_box"]
    result["rows"]["none/raw/clean"]["kept"] = True
    (tmp_path / "sst2.json").write_text(json.dumps(result))
    monkeypatch.setattr(task_models, "fine_tune", None)
    monkeypatch.setattr(task_models, "train_adversarially", None)
    assert benchmark(tmp_path, "--experiments", "sst2") == 0
    again = rows(tmp_path, "sst2")
    assert again["none/raw/clean"].pop("kept")
    assert again == rows(output, "sst2")


def test_another_noise_rate_renews_our_rows_and_another_protocol_is_refused(benchmark, output, tmp_path, capsys):
    shutil.copytree(output, tmp_path, dirs_exist_ok=True)
    assert benchmark(tmp_path, "--experiments", "stability", "--noise", "attack", "--noise-rate", "0.01") == 0
    assert rows(tmp_path, "stability")["firo"]["basis"].items() >= {"noise": "attack", "noise_rate": 0.01}.items()
    assert benchmark(tmp_path, "--experiments", "sst2", "--seed", "1") == 1
    assert "holds results for another seed" in capsys.readouterr().err
    assert rows(tmp_path, "sst2") == rows(output, "sst2")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--set", "epoch=1"], "Unknown settings"),
        (["--set", "epochs=1.5"], "got `float` for the setting epochs"),
        (["--set", "learning_rate=inf"], "for the setting learning_rate"),
        (["--examples", "-1"], ">= 0 for the setting examples"),
        (["--set", 'noise="loud"'], "noise to be one of"),
        (["--noise-rate", "2"], "noise_rate to be a share"),
        (["--data", "nowhere"], "Check --data"),
        (["--device", "abacus"], "Cannot use --device"),
    ],
)
def test_bad_arguments_are_refused_before_any_work(benchmark, tmp_path, capsys, arguments, message):
    assert benchmark(tmp_path, *arguments) == 1
    assert message in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_a_users_classifier_is_sent_to_the_audit(capsys):
    with pytest.raises(SystemExit):
        main(["benchmark", "--classifier", "mine", "--output", "unused"])
    assert "firo audit --classifier mine" in capsys.readouterr().err


@pytest.mark.parametrize("changed", ["model", "engine"])
def test_rows_are_renewed_when_any_file_of_the_model_or_the_engine_changes(
    benchmark, output, tmp_path, monkeypatch, changed
):
    results, model, source = tmp_path / "results", tmp_path / "model", tmp_path / "package/engine/reader.py"
    shutil.copytree(output, results)
    shutil.copytree(hf_firo.DEFAULT_MODEL, model)
    result = json.loads((results / "typos.json").read_text())
    for row in result["rows"].values():
        row["kept"] = True
    (results / "typos.json").write_text(json.dumps(result))

    def renewed():
        assert benchmark(results, "--experiments", "typos", "--denoiser", model) == 0
        return {name for name, row in rows(results, "typos").items() if "kept" not in row}

    assert not renewed()
    if changed == "model":
        (model / "config.json").write_text((model / "config.json").read_text() + " ")
        assert renewed() == {"firo", "firo_human"}
    else:
        shutil.copytree(fingerprints._PACKAGE, source.parents[1], ignore=shutil.ignore_patterns("pretrained", "__py*"))
        source.write_text("another engine")
        monkeypatch.setattr(fingerprints, "_PACKAGE", source.parents[1])
        assert set(result["rows"]) - renewed() == {"scrnn_u", "scrnn_p"}


def test_a_released_result_opens_and_says_what_it_was_measured_with(tmp_path):
    basis = {"denoiser": "6203c5e173c4f29c", "noise": "human", "noise_rate": 0.3}
    row = {"scores": [100.0, 50.0], "levels": 2, "levels_survived": [2, 1]}
    old = {"none/raw/black_box": row, "firo/raw/white_box": {"basis": basis} | row}
    (tmp_path / "own.json").write_text(json.dumps({"format_version": 1, "settings": {}, "rows": old}))
    report = write_report(tmp_path).read_text(encoding="utf-8")
    assert '`noise="human"`, `noise_rate=0.3`' in report
    assert "| hf-firo, white-box | 100.0" in report
    assert "different fine-tunings" not in report

    old["none/raw/black_box"] = row | {"backbone": "another"}
    (tmp_path / "own.json").write_text(json.dumps({"format_version": 1, "settings": {}, "rows": old}))
    assert "different fine-tunings" in write_report(tmp_path).read_text(encoding="utf-8")
