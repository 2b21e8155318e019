import json
from random import Random

import pytest

COLUMNS = {
    "sst2": ["sentence"],
    "mrpc": ["sentence1", "sentence2"],
    "rte": ["sentence1", "sentence2"],
    "qnli": ["question", "sentence"],
    "qqp": ["question1", "question2"],
    "mnli": ["premise", "hypothesis"],
}
VERDICTS = [["terrible", "boring", "awful"], ["wonderful", "charming", "superb"]]
THINGS = ["film", "story", "acting", "music", "ending", "script"]


def write_rows(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")


@pytest.fixture(scope="session")
def data(tmp_path_factory):
    """Made-up rows in the layout of `--data`. One word decides each label."""
    folder, random = tmp_path_factory.mktemp("data"), Random(0)

    def review(columns, label):
        texts = (f"the {random.choice(THINGS)} was {random.choice(VERDICTS[label])} ." for _ in columns)
        return dict(zip(columns, texts, strict=True)) | {"label": label}

    def trip():
        name, place = random.choice(["Maria", "Peter"]), random.choice(["London", "Berlin"])
        return {"tokens": [name, "Smith", "visited", place], "ner_tags": ["B-PER", "I-PER", "O", "B-LOC"]}

    for name, columns in COLUMNS.items():
        write_rows(folder / "glue" / name / "validation.jsonl", (review(columns, row % 2) for row in range(12)))
        rows = [review(columns, row % 2) for row in range(100)]
        write_rows(
            folder / "glue" / name / "train.jsonl",
            (row | {columns[0]: f"{row[columns[0]]} {n}"} for n, row in enumerate(rows)),
        )
    for split, count in (("train", 100), ("test", 6)):
        write_rows(folder / "conll2003" / f"{split}.jsonl", (trip() for _ in range(count)))
    write_rows(folder / "typos" / "git.jsonl", [{"noisy": "the stroy was awful", "clean": "the story was awful"}])
    (folder / "clean").mkdir()
    (folder / "clean" / "reviews.txt").write_text("the film was boring\n", encoding="utf-8")
    return folder
