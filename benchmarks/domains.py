"""Make a test domain for adaptation.py from text that the built-in model was not trained on.

A tenth of the distinct sentences is held out. Jargon is what the other sentences use, and the model hardly knows.
"""

import argparse
import ast
import json
import lzma
import math
import re
import string
import zlib
from collections import Counter
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from random import Random

import hf_firo
from hf_firo._files import open_text
from hf_firo.engine.features.counts import LOG_COUNT
from hf_firo.noise.edits import edit_of_each_kind

CASES, MIN_USES, MAX_GENERAL_USES = 1500, 3, 10
WORD = re.compile(r"(?<![^\s(])[A-Za-z][a-z]{5,}(?=[,.;:!?)]?(?:\s|$))")
PROSE = re.compile(r"[A-Z][A-Za-z0-9 ,;:'()-]{30,300}[.?!]")


def docstring_sentences(package: str) -> Iterator[str]:
    for path in sorted(Path(find_spec(package).origin).parent.rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef):
                for paragraph in re.split(r"\n\s*\n|\n\S.* : .*\n|\n---+\n", ast.get_docstring(node) or ""):
                    yield from filter(PROSE.fullmatch, re.split(r"(?<=[.?!]) ", " ".join(paragraph.split())))


def file_sentences(path: Path) -> Iterator[str]:
    """A line of plain text, or the texts and tokens of a JSON object."""
    with open_text(path, "utf-8") as file:
        for line in file:
            if ".jsonl" not in path.suffixes:
                yield line.strip()
            elif "tokens" in (row := json.loads(line)):
                yield re.sub(r" (?=[,.;:!?)]|'s\b|n't)|(?<=\() ", "", " ".join(row["tokens"]))
            else:
                yield from (value for value in row.values() if isinstance(value, str) and " " in value)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--docstrings", nargs="*", default=[], metavar="PACKAGE")
    arguments = parser.parse_args()
    sources = [*map(file_sentences, arguments.files), *map(docstring_sentences, arguments.docstrings)]
    corpus, held_out = [], []
    for sentence in dict.fromkeys(sentence for source in sources for sentence in source):
        (corpus if zlib.crc32(sentence.encode()[::-1]) % 10 else held_out).append(sentence)
    lexicon, random = hf_firo.Denoiser().model.lexicon, Random(0)
    ids, log_counts = lexicon.vocabulary.ids, lexicon.counts.words[:, LOG_COUNT]
    uses = Counter(word for sentence in corpus for word in set(map(str.lower, WORD.findall(sentence))))

    def is_jargon(word: str) -> bool:
        return uses[word] >= MIN_USES and (word not in ids or log_counts[ids[word]] < math.log(MAX_GENERAL_USES))

    random.shuffle(held_out)
    rows: dict[str, list[tuple[str, str]]] = {"correct": [(text, text) for text in held_out], "jargon_typos": []}
    for text in held_out:
        if words := [word for word in WORD.finditer(text) if is_jargon(word[0].lower())]:
            word = random.choice(words)
            wrong = random.choice(edit_of_each_kind(word[0].lower(), string.ascii_lowercase, random))
            wrong = wrong.capitalize() if word[0].istitle() else wrong
            rows["jargon_typos"].append((text[: word.start()] + wrong + text[word.end() :], text))
    arguments.output.mkdir(parents=True, exist_ok=True)
    with lzma.open(arguments.output / "corpus.txt.xz", "wt", encoding="utf-8", preset=0) as file:
        file.writelines(sentence + "\n" for sentence in corpus)
    for name, pairs in rows.items():
        lines = [json.dumps({"noisy": noisy, "clean": clean}) + "\n" for noisy, clean in pairs[:CASES]]
        (arguments.output / f"{name}.jsonl").write_text("".join(lines), encoding="utf-8")
    print(f"{sum(len(text.split()) for text in corpus):,} words, {min(len(rows['jargon_typos']), CASES)} typos")


if __name__ == "__main__":
    main()
