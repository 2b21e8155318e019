"""Gather German, Spanish or Russian text from Debian's packages, as train.txt and test.txt.

It reads fortunes-LANGUAGE, libreoffice-help-LANGUAGE and debian-handbook.
"""

import argparse
import html
import re
from collections.abc import Iterator
from pathlib import Path

from wordfreq import get_frequency_dict

LANGUAGES = ("de", "es", "ru")
_PARAGRAPH = re.compile(r'<p id="par_[^>]*>(.*?)</p>|<div class="para">(.*?)</div>', re.DOTALL)
# Neighbouring paragraphs, which share their rare words, stay on one side.
_BLOCK, _TEST_ONE_IN = 40, 20
_MIN_WORDS = 4


def paragraphs(root: Path, language: str) -> Iterator[str]:
    for path in sorted((root / "usr/share/games/fortunes" / language).iterdir()):
        if path.is_file() and not path.is_symlink() and path.suffix != ".dat":
            for fortune in path.read_text(encoding="utf-8").split("\n%\n"):
                yield re.split(r"\n\s+--", fortune)[0]
    for pattern in (f"libreoffice/help/{language}/text/**/*.html", f"doc/debian-handbook/html/{language}-*/*.html"):
        for path in sorted((root / "usr/share").glob(pattern)):
            for match in _PARAGRAPH.finditer(path.read_text(encoding="utf-8")):
                # A help page holds one hidden variant of a phrase for each program and system.
                if "switchinline" not in match[0]:
                    yield html.unescape(re.sub(r"<[^>]*>", "", match[1] or match[2] or ""))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("language", choices=LANGUAGES)
    parser.add_argument("output", type=Path)
    parser.add_argument("--root", type=Path, default=Path("/"), help="where the packages are installed or unpacked")
    arguments = parser.parse_args()
    home, english = get_frequency_dict(arguments.language, "small"), get_frequency_dict("en", "small")

    def is_translated_prose(line: str) -> bool:
        words = re.findall(r"[^\W\d_]{2,}", line.casefold())
        own = sum(home.get(word, 0) > english.get(word, 0) for word in words)
        return len(words) >= _MIN_WORDS and own > len(words) / 2

    lines = dict.fromkeys(" ".join(text.split()) for text in paragraphs(arguments.root, arguments.language))
    parts: dict[str, list[str]] = {"train": [], "test": []}
    for number, line in enumerate(filter(is_translated_prose, lines)):
        parts["train" if number // _BLOCK % _TEST_ONE_IN else "test"].append(line)
    arguments.output.mkdir(parents=True, exist_ok=True)
    for name, part in parts.items():
        (arguments.output / f"{name}.txt").write_text("\n".join(part) + "\n", encoding="utf-8")
        print(f"{name}: {sum(len(line.split()) for line in part):,} words")


if __name__ == "__main__":
    main()
