"""Make the data sets of Yang et al. (2020) as CSV files, shuffled, split and scaled as the authors did.

halfmoon is generated. The others are read from the LIBSVM files breast-cancer, diabetes and
covtype.libsvm.binary.bz2, where the source folder has them.
"""

import argparse
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.datasets import load_svmlight_file, make_moons
from sklearn.ensemble import RandomForestClassifier
from sklearn.preprocessing import MinMaxScaler

NAMES = ("cancer", "covtype", "diabetes", "halfmoon")
LIBSVM_FILES = {"cancer": "breast-cancer", "covtype": "covtype.libsvm.binary.bz2", "diabetes": "diabetes"}
N_TEST, N_ATTACKED, COVTYPE_ROWS_PER_CLASS = 200, 100, 1100


class Data(NamedTuple):
    X: np.ndarray
    y: np.ndarray
    X_test: np.ndarray
    y_test: np.ndarray

    def attacked(self, model: Any, count: int = N_ATTACKED) -> tuple[np.ndarray, np.ndarray]:
        """The authors' choice of test rows: correct ones, shuffled by the generator that made the split."""
        random = np.random.RandomState(0)
        random.permutation(len(self.X) + len(self.X_test))
        rows = random.permutation(np.flatnonzero(model.predict(self.X_test) == self.y_test))[:count]
        return self.X_test[rows], self.y_test[rows]


def paper_forest() -> RandomForestClassifier:
    return RandomForestClassifier(100, criterion="entropy", max_depth=5, random_state=0)


def boosted_trees(n_trees: int = 100) -> dict[str, Any]:
    """Each library's defaults, but for the depth of 6."""
    from lightgbm import LGBMClassifier
    from xgboost import XGBClassifier

    return {
        "XGBoost": XGBClassifier(n_estimators=n_trees, max_depth=6, n_jobs=1),
        "LightGBM": LGBMClassifier(n_estimators=n_trees, max_depth=6, num_leaves=64, n_jobs=1, verbose=-1),
    }


def split(X: np.ndarray, y: np.ndarray) -> Data:
    order = np.random.RandomState(0).permutation(len(X))
    train, test = order[:-N_TEST], order[-N_TEST:]
    scaler = MinMaxScaler().fit(X[train])
    return Data(scaler.transform(X[train]), y[train], scaler.transform(X[test]), y[test])


def read_libsvm(name: str, path: Path) -> Data:
    X, y = load_svmlight_file(str(path))
    y = (y == y.max()).astype(int)
    if name == "covtype":
        random = np.random.RandomState(0)
        draws = [random.choice(np.flatnonzero(y == label), COVTYPE_ROWS_PER_CLASS, replace=False) for label in (0, 1)]
        X, y = X[np.concatenate(draws)], y[np.concatenate(draws)]
    return split(X.toarray(), y)


def save(data: Data, folder: Path, name: str) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for part, X, y in ("train", data.X, data.y), ("test", data.X_test, data.y_test):
        pd.DataFrame(X).add_prefix("x").assign(label=y).to_csv(folder / f"{name}.{part}.csv", index=False)


def load_all(folder: Path) -> dict[str, Data]:
    """The data sets that `folder` holds."""
    found = {}
    for name in NAMES:
        if (folder / f"{name}.train.csv").is_file():
            found[name] = Data(*_read(folder / f"{name}.train.csv"), *_read(folder / f"{name}.test.csv"))
    if not found:
        raise SystemExit(
            f"Expected files such as halfmoon.train.csv in {folder}, found none. "
            f"Make them with: python benchmarks/nonparametric_data.py {folder}"
        )
    return found


def _read(path: Path) -> tuple[np.ndarray, np.ndarray]:
    try:
        # Some pairs lie within a rounding error of the pruning threshold, and pandas may round the last digit.
        table = pd.read_csv(path, dtype=object)
        return table.drop(columns="label").to_numpy().astype(float), table["label"].to_numpy().astype(int)
    except (OSError, ValueError, KeyError) as error:
        raise SystemExit(f"Expected {path} to be UTF-8 CSV with numbers and a column 'label', got: {error}") from error


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where to write the CSV files")
    parser.add_argument("--source", type=Path, help="the folder with the LIBSVM files (default: the same folder)")
    arguments = parser.parse_args()
    for name in NAMES:
        source = (arguments.source or arguments.folder) / LIBSVM_FILES.get(name, name)
        if (arguments.folder / f"{name}.train.csv").exists():
            print(f"{name}: already there")
        elif name == "halfmoon" or source.is_file():
            generated = name == "halfmoon"
            data = split(*make_moons(2200, noise=0.25, random_state=0)) if generated else read_libsvm(name, source)
            save(data, arguments.folder, name)
            print(f"{name}: written")
        else:
            print(f"{name}: skipped, as there is no {source}")


if __name__ == "__main__":
    main()
