import re
from random import Random

import pytest
from markdown_it import MarkdownIt

from hf_firo.engine.text import sections
from hf_firo.engine.text.blocks import block_spans, stand_in

MARKS = ["> ", ">", " > ", "- ", "* ", "+   ", "-", "1. ", "2) ", "10.  ", "   123456789.    ", " ", "  ", "   "]
FENCES = ["```", "```", "````", "~~~", "~~~~", "```py", "``` ", "~~~ `a`", "``` a`b", "``"]
OTHERS = ["text", "text", "é", "", "", " ", "# title", "#tag", "---", "* * *", "===", "-", "1."]
RAW = ["<pre>", "<SCRIPT a>", "b </pre> c", "</script>", "<pre>a</pre> b"]


def document(random, leaves, marks=MARKS):
    """Lines that mostly go on in the containers of the line before."""
    lines, prefix = [], []
    for _ in range(random.randint(1, 12)):
        prefix = [mark if ">" in mark else " " * len(mark) for mark in prefix]
        if random.random() < 0.3:
            del prefix[random.randint(0, len(prefix)) :]
        prefix += random.choices(marks, k=random.choice([0, 0, 0, 1, 1, 2]))
        lines.append("".join(prefix) + random.choice(leaves))
    return lines


def lines_in_blocks(text):
    return {len(re.findall(r"\r\n?|\n", text[:start])) for start, _ in block_spans(text)}


def mask(text):
    marked = [False] * len(text)
    for start, end in block_spans(text):
        marked[start:end] = [True] * (end - start)
    return marked


def test_fences_are_those_of_commonmark():
    random, parser, compared = Random(0), MarkdownIt("commonmark", {"html": False, "maxNesting": 100}), 0
    for _ in range(4000):
        lines = document(random, FENCES + OTHERS)
        text = "".join(line + random.choice(["\n", "\r\n"]) for line in lines)
        # markdown-it, against the specification, lets a quote go on at any indentation.
        if re.search(r"    >", text):
            continue
        tokens = parser.parse(text)
        fenced = {line for token in tokens if token.type == "fence" for line in range(*token.map)}
        indented = [number for number, line in enumerate(lines) if re.search("    (```|~~~)", line)]
        first_indented = min(set(indented) - fenced, default=len(lines))
        found = lines_in_blocks(text)
        assert fenced <= found, text
        assert all(line >= first_indented for line in found - fenced), text
        compared += bool(fenced)
    assert compared > 2000


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("- ```\n  code\n  ```\nprose", {0, 1, 2}),
        ("> ```\n> code\nprose", {0, 1}),
        ("```\n```py\ncode\n```\nprose", {0, 1, 2, 3}),
        ("-\t```\n\tcode\nprose", {0, 1}),
        ("\ufeff```\rcode\r```\rprose", {0, 1, 2}),
        ("    prose\n    ```\n    code\n\n    ```\n    prose", {1, 2, 3, 4}),
        ("    ```\n    code\nprose\n    prose", {0, 1}),
        ("<details>\n```\ncode\n```\n</details>", {1, 2, 3}),
        ("> <pre>\n> code\n\nprose", {0, 1}),
        ("        <script>\ncode\n```\n</script>\nprose", {0, 1, 2, 3}),
    ],
)
def test_the_lines_of_a_block(text, expected):
    assert lines_in_blocks(text) == expected


def test_a_stand_in_leaves_the_later_lines_as_they_are():
    random = Random(1)
    for _ in range(1500):
        lines = document(random, FENCES + OTHERS + RAW, [*MARKS, "\t", "    "])
        text = "".join(line + random.choice(["\n", "\r"]) for line in lines)
        whole = mask(text)
        for cut in (match.end() for match in re.finditer(r"\r\n?|\n", text)):
            lead = stand_in(text, cut)
            assert mask(lead + text[cut:])[len(lead) :] == whole[cut:], (text, cut)


def test_sections_hold_the_blocks_of_the_whole_text(monkeypatch):
    monkeypatch.setattr(sections, "MARGIN", 600)
    monkeypatch.setattr(sections, "SECTION_LENGTH", 1300)
    random = Random(2)
    for _ in range(400):
        lines = document(random, FENCES + OTHERS + RAW * 2)
        tails = ["", "", " " * 1500 + "`", " a" * 900, " a" * random.randrange(900) + "</pre>" + " a" * 900]
        text = "".join(line + random.choice(tails) + random.choice(["\n", "\r", "\r\n"]) for line in lines)
        size = random.choice([7, 100, 1300])
        pieces = (text[start : start + size] for start in range(0, len(text), size))
        parts = [mask(section.text)[section.start : section.end] for section in sections.sections(pieces)]
        assert [marked for part in parts for marked in part] == mask(text), text


def test_a_stand_in_stays_short_however_deep_the_nesting():
    text = "123456789.    " * 10_000 + "\n"
    assert len(stand_in(text, len(text))) < 3000
