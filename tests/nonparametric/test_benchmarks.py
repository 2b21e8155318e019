import importlib
import sys

import numpy as np
import pytest
from sklearn.datasets import dump_svmlight_file


@pytest.fixture
def run(repository, monkeypatch, capsys):
    monkeypatch.syspath_prepend(repository / "benchmarks")

    def run_script(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        importlib.import_module(name).main()
        return capsys.readouterr().out

    return run_script


def test_made_data_reads_back_exactly_even_with_bom_and_crlf(run, tmp_path, paper_data, halfmoon):
    assert "cancer: skipped" in run("nonparametric_data", tmp_path)
    train = tmp_path / "halfmoon.train.csv"
    train.write_text(train.read_text(), encoding="utf-8-sig", newline="\r\n")
    for read, made in zip(paper_data.load_all(tmp_path)["halfmoon"], halfmoon, strict=True):
        assert np.array_equal(read, made)


def test_tables_from_a_libsvm_file(run, tmp_path, noisy_rows):
    X, y, _ = noisy_rows(260, 3)
    dump_svmlight_file(50 * X, 2 * y + 2, str(tmp_path / "breast-cancer"), zero_based=False)
    run("nonparametric_data", tmp_path)
    (tmp_path / "halfmoon.train.csv").unlink()
    lines = run("nonparametric_tables", tmp_path, "--points", 3, "--models", "1-NN").splitlines()
    cells = [[cell.strip() for cell in line.split("|")[1:3]] for line in lines if "(" in line and "|" in line]
    ours = {name: float(text.split()[0]) for name, text in cells}
    assert ours["1-NN, RBA-Exact"] <= ours["1-NN, RBA-Approx"] < ours["1-NN, Direct"]
    assert ours["1-NN, AP"] > 1
    assert dict(cells)["1-NN, AP"].endswith("(1.41)")


def test_empty_folder_says_how_to_fill_it(run, tmp_path):
    with pytest.raises(SystemExit, match=r"nonparametric_data\.py"):
        run("nonparametric_tables", tmp_path)


def test_pruning_in_front_of_boosted_trees(run, tmp_path):
    run("nonparametric_data", tmp_path)
    lines = run("nonparametric_boosting", tmp_path, "--points", 10).splitlines()[2:]
    robustness = {name.strip(): float(cell.split(",")[0]) for _, name, cell, _ in (line.split("|") for line in lines)}
    assert robustness["XGBoost, radius 0.15"] > robustness["XGBoost, unpruned"]
    assert robustness["LightGBM, radius 0.15"] > robustness["LightGBM, unpruned"]
