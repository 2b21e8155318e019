import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hf_firo.engine.verdicts import obey
from hf_firo.review.cells import from_cell, to_cell
from hf_firo.review.reading import checked_verdicts

HEADER = "verdict,original,replacement\n"


@given(st.text() | st.text("[]\\nxu0;=\"' \n\u200b\ud83d") | st.sampled_from(["TRUE", "007", "mar 5", "None", "1e5"]))
def test_a_cell_is_inert_and_reads_back(text):
    cell = to_cell(text)
    assert from_cell(cell) == text
    assert cell.isprintable()
    assert not re.search(r'(^|;)[=+@"-]', cell)
    assert cell.startswith("[") or not (re.search(r"\d", cell) or cell.lower() in ("true", "none"))


def test_no_other_guess_replaces_a_rejected_one(tmp_path):
    (tmp_path / "a.csv").write_text(HEADER + "reject,Wich,witch\n,wich,which\n,teh,the\n")
    pairs = [("WICH", "WITCH"), ("wich", "which"), ("wich", "wish"), ("teh", "ten")]
    alternatives = [{"replacement": "witch"}]
    fixes = [{"original": old, "replacement": new, "alternatives": alternatives} for old, new in pairs]
    kept = obey(checked_verdicts(tmp_path / "a.csv"), fixes)
    assert [(fix["replacement"], fix["alternatives"]) for fix in kept] == [("which", []), ("ten", alternatives)]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (HEADER + "x,teh,the\n", "accept, reject or nothing .* line 2"),
        (HEADER + "no,teh,the\nyes,Teh,The\n", "one verdict .* line 3"),
        (HEADER + "no,,the\n", "an original"),
        (HEADER + "no,café,cafe\n", "CSV UTF-8"),
        ("original,replacement\nteh,the\n", "a column 'verdict'"),
    ],
)
def test_a_faulty_file_is_refused(tmp_path, content, cause):
    (tmp_path / "a.csv").write_text(content, encoding="cp1252")
    with pytest.raises(ValueError, match=cause):
        checked_verdicts(tmp_path / "a.csv")


@pytest.mark.parametrize("value", [7, ["teh"], [("teh", "the", "reject")]])
def test_other_values_are_refused(value):
    with pytest.raises(TypeError, match="review file"):
        checked_verdicts(value)
