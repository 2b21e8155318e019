import numpy as np
import pytest

from hf_firo.certification.examples import checked_answers, checked_examples, read_examples
from hf_firo.certification.targets import Target

ONE, SEVERAL = Target(None, ["Bad", "Good"]), Target(None, ["rude", "spam", "sad"], multi_label=True)


@pytest.mark.parametrize(
    ("name", "content", "target", "texts", "answers"),
    [
        ("a.txt", "\ufeffso, good\r\n\r\nbad\r\n", ONE, [("so, good",), ("bad",)], None),
        ("a.csv", "id;Text\n1;so, good\n", ONE, [("so, good",)], None),
        ("a.csv", "premise,hypothesis,Label\na,b,good\nc,d,0\n", ONE, [("a", "b"), ("c", "d")], [{1}, {0}]),
        ("a.csv", 'text,label\na,"sad, rude"\nb,\n', SEVERAL, [("a",), ("b",)], [{0, 2}, set()]),
        ("a.csv", "text,sad,spam,rude\na,1,0,0\n", SEVERAL, [("a",)], [{2}]),
        ("a.jsonl", '{"text": "a", "label": [1, 2]}\n', SEVERAL, [("a",)], [{1, 2}]),
    ],
)
def test_files(tmp_path, name, content, target, texts, answers):
    (tmp_path / name).write_bytes(content.encode())
    examples, labels = read_examples(tmp_path / name, target, None, None, "utf-8")
    assert (examples, labels and checked_answers(labels, len(texts), target)) == (texts, answers)


def test_a_label_column_that_was_named_must_be_there(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"text": "a", "label": 1}\n')
    with pytest.raises(ValueError, match="stars"):
        read_examples(tmp_path / "a.jsonl", ONE, None, "stars", "utf-8")


def test_labels_in_python():
    assert checked_answers(np.array([1.0, 0.0]), 2, ONE) == checked_answers(["GOOD", 0], 2, ONE) == [{1}, {0}]
    assert checked_answers(np.array([[1, 0, 1]]), 1, SEVERAL) == checked_answers([{"rude", 2}], 1, SEVERAL) == [{0, 2}]
    assert checked_answers([1, 2], 2, Target(None, ["1", "2"])) == [{0}, {1}]
    for labels, message in (([0], "each of 2"), ([0, 2], "position 1"), ([0, None], "position 1"), ("01", "a list")):
        with pytest.raises((TypeError, ValueError), match=message):
            checked_answers(labels, 2, ONE)


def test_texts_in_python():
    assert checked_examples([["a", "b"], {"text": "a", "text_pair": "b"}, "c"]) == [("a", "b"), ("a", "b"), ("c",)]
    for texts, message in (("one text", "a list"), (["a", float("nan")], "position 1"), ([], "got none")):
        with pytest.raises((TypeError, ValueError), match=message):
            checked_examples(texts)
