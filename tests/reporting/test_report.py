import json
from html.parser import HTMLParser

import pytest

from hf_firo.reporting import Bars, Code, Curves, Marked, Report, Table


def report_of(text):
    blocks = [
        text,
        Code(text),
        Table([text], [[text], [Marked(f"a {text}", [(0, 1)])], [0.5]]),
        Bars(text, [text, "b"], {text: [10, (50.0, 40.0, 60.0)], "other": [None, 100.0]}),
        Curves(text, text, {text: [(0, 100), (0.5, 50)], "other": [(0, 80), (1, 0)]}, steps=True),
    ]
    return Report(text, text, {text: blocks}, {"text": text})


def structure(html):
    tags, parser = [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, [name for name, _ in attributes]))
    parser.feed(html)
    return tags


@pytest.mark.parametrize("text", ['"><script>alert(1)</script>', "</title></svg><img src=x>", "' onload='{{ 7 }}"])
def test_text_stays_text_everywhere(text):
    assert structure(report_of(text).to_html()) == structure(report_of("plain").to_html())


def test_hidden_characters_are_shown_by_their_code(tmp_path):
    report = report_of("a\u202eb\x1b\ud800")
    report.save(tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text("utf-8")
    assert "a⟨U+202E⟩b⟨U+001B⟩⟨U+D800⟩" in page and "\u202e" not in page and "\x1b" not in repr(report)


def test_the_plots_are_drawn_to_scale():
    page = report_of("plain").to_html()
    assert 'd="M0.0 0.0H280.0V120.0"' in page and 'x1="40.00%" x2="60.00%"' in page and "<mark>a</mark> plain" in page


@pytest.mark.parametrize(("largest", "last"), [(0, 1), (1, 1), (0.3, 0.3), (7, 8), (1234, 1500), (2.1e-7, 2.5e-7)])
def test_the_axis_ends_at_a_round_value(largest, last):
    assert Curves("", "", {"": [(largest, 0)]}).ticks()[-1] == pytest.approx(last)


def test_a_notebook_gets_the_page_without_its_head():
    report = report_of("plain")
    assert report.to_html().strip().endswith(report._repr_html_().strip()) and "<html" not in report._repr_html_()


def test_a_save_that_fails_leaves_the_old_file(tmp_path):
    report_of("plain").save(path := tmp_path / "figures.json")
    with pytest.raises(ValueError, match="JSON"):
        Report("", "", {}, {"radius": float("inf")}).save(path)
    assert json.loads(path.read_text()) == {"text": "plain"} and list(tmp_path.iterdir()) == [path]
