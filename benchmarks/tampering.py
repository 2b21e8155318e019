"""Innocent texts and tampered ones, made of the training corpus, for fit_suspicion.py."""

import base64
import codecs
import lzma
import re
from collections import defaultdict
from itertools import accumulate, islice
from pathlib import Path
from random import Random
from string import ascii_lowercase

import wordfreq
from anyascii import anyascii

from hf_firo.noise.decoys import with_decoys
from hf_firo.noise.edits import random_edit
from hf_firo.noise.english import english_disguiser

# A filter meets talk far more often than books.
_TALK = (
    "chat",
    "civil_comments",
    "goemotions",
    "irc_support",
    "wikipedia_talk",
    "queries",
    "products",
    "self_dialogue",
)
_TALK_WEIGHT, _LINES_READ, _MAX_WORDS = 7, 40_000, 40
_CHAT_ZIPF = 2.5
_LANGUAGES = (
    "de",
    "es",
    "fr",
    "pt",
    "it",
    "nl",
    "sv",
    "pl",
    "cs",
    "tr",
    "id",
    "fil",
    "vi",
    "ru",
    "el",
    "hi",
    "ur",
    "ar",
)
_DISGUISES = {
    **{"lost_vowels": 4, "shuffle": 4, "inner_shuffle": 1, "leet": 2, "stars": 0.5, "look_alikes": 3},
    **{"intruders": 3, "spaces": 0.7, "invisible": 1, "mixed": 1.5},
}
# People do these by mistake, but not to every other word.
_SLIPS = {"keyboard": 1.5, "phonetic": 1.5, "lost_ending": 1, "any": 1.5}
_UPSIDE_DOWN = str.maketrans(ascii_lowercase, "ɐqɔpǝɟƃɥᴉɾʞlɯuodbɹsʇnʌʍxʎz")
_WORD = re.compile(r"(?<![\w'’])[A-Za-z]{2,}(?![\w'’])")


def _lines(path: Path) -> list[str]:
    with lzma.open(path, "rt", encoding="utf-8") as file:
        return [line.rstrip("\n") for line in islice(file, _LINES_READ) if line.strip()]


class Writer:
    """`part` is 0 for the lines to fit on, and 1 for the tenth of each file that is held out."""

    def __init__(self, data: Path, part: int, seed: int) -> None:
        self._random, self._disguiser = Random(seed), english_disguiser()
        paths = sorted(data.glob("corpus*/*.txt.xz"))
        parts = ((lines[: -len(lines) // 10], lines[-len(lines) // 10 :]) for lines in map(_lines, paths))
        self._files = [both[part] for both in parts]
        self._bounds = list(accumulate(_TALK_WEIGHT if path.name.startswith(_TALK) else 1 for path in paths))
        self._names = [[row.split("\t")[0] for row in _lines(path)] for path in sorted(data.glob("names/*.tsv.xz"))]
        self._foreign = [wordfreq.top_n_list(language, 20_000, "small") for language in _LANGUAGES]
        self._misspellings = defaultdict(list)
        for row in (data / "misspellings" / "toefl_spell.tsv").read_text("utf-8").splitlines():
            wrong, right = row.split("\t")[:2]
            self._misspellings[right].append(wrong)

    def _line(self) -> str:
        [lines] = self._random.choices(self._files, cum_weights=self._bounds)
        return " ".join(self._random.choice(lines).split(" ")[: round(4 * (_MAX_WORDS / 4) ** self._random.random())])

    def _slip(self, word: str) -> str:
        random = self._random
        [kind] = random.choices(
            ("listed", "edit", "keyboard", "phonetic", "stretch", "lost_ending"), (5, 5, 2, 2, 1, 1)
        )
        if kind == "listed" and word in self._misspellings:
            return random.choice(self._misspellings[word])
        if kind in ("listed", "edit"):
            return random_edit(word, ascii_lowercase, random)
        return self._disguiser.word(word, kind, random)

    def _shortened(self, word: str) -> str:
        """Without its vowels, if many people write it so."""
        short = self._disguiser.word(word, "lost_vowels", self._random)
        return short if wordfreq.zipf_frequency(short, "en") >= _CHAT_ZIPF else word

    def _foreign_words(self, count: int) -> list[str]:
        """Often in Latin letters without accents, as people type them."""
        random, words = self._random, self._random.choice(self._foreign)
        drawn = [words[int(len(words) ** random.random()) - 1] for _ in range(count)]
        romanised = [anyascii(word).lower() for word in drawn]
        # Hindi and Arabic come out without vowels, which nobody types.
        has_vowels = max(map(ord, words[0])) < 0x590
        return romanised if has_vowels and random.random() < 0.5 else drawn

    def _oddity(self, word: str) -> str:
        """What right text holds all the same."""
        random = self._random
        name, key = random.choice(random.choice(self._names)), random.randbytes(random.randint(4, 30))
        return random.choice(
            [
                *(name, name, name.lower(), name.lower(), f"#{word}{name.replace(' ', '')}", f"@{name.split()[0]}_7"),
                *(base64.b64encode(key).decode(), key.hex(), " ".join(self._foreign_words(random.randint(1, 4)))),
                word + random.choice(["\u200b", "\u200e", "\u202c", "\u2060", "\ufeff", " ❤\ufe0f\ufe0f", "&#8230;"]),
                f"{word}’s".encode().decode("cp1252"),
                random.choice(["https://example.org/wiki/{}", "https://{}.{}/{}"]).format(*self._foreign_words(3)),
                word[:4] + "\xad" + word[4:],
            ]
        )

    def innocent(self) -> str:
        random, line = self._random, self._line()
        if random.random() < 0.04:
            return " ".join(self._foreign_words(random.randint(3, 16)))
        if random.random() < 0.3:
            rate = random.choice((0.04, 0.08, 0.16))
            line = _WORD.sub(lambda word: self._slip(word[0]) if random.random() < rate else word[0], line)
            line = re.sub(" ", lambda _: " " * (random.random() > rate / 6), line)
        if random.random() < 0.08:
            line = _WORD.sub(lambda word: self._shortened(word[0]) if random.random() < 0.15 else word[0], line)
        if random.random() < 0.12:
            line = _WORD.sub(lambda word: self._oddity(word[0]) if random.random() < 0.12 else word[0], line)
        line = with_decoys(line, random) if random.random() < 0.12 else line
        return random.choices((line, line.lower(), line.upper()), (85, 13, 2))[0]

    def document(self, lines: int) -> str:
        return self._random.choice(" \n").join(self.innocent() for _ in range(lines))

    def disguised(self) -> str:
        random, line = self._random, self._line()
        share = random.uniform(0.1, 0.8)
        weights = _DISGUISES | (_SLIPS if share > 0.4 else {})
        kinds = random.choices(list(weights), list(weights.values()), k=random.choice((1, 1, 2)))
        words = [match.span() for match in _WORD.finditer(line) if len(match[0]) > 2]
        count = min(len(words), max(1, round(len(words) * share)))
        disguised = line
        for start, end in sorted(random.sample(words, count), reverse=True):
            kind, word = random.choice(kinds), line[start:end]
            word = self._slip(word) if kind == "any" else self._disguiser.word(word, kind, random)
            disguised = disguised[:start] + word + disguised[end:]
        if random.random() < 0.12:
            disguised = re.sub(" ", lambda _: " " * (random.random() > share), disguised)
        return disguised if disguised != line else self.disguised()

    def one_word(self) -> str:
        """People who evade a filter disguise only the word that it looks for."""
        random, line = self._random, self._line()
        if not (words := [match for match in _WORD.finditer(line) if len(match[0]) > 3]):
            return self.one_word()
        word, kind = random.choice(words), random.choice(("leet", "leet", "look_alikes", "intruders", "invisible"))
        written = self._disguiser.word(word[0], kind, random)
        return line[: word.start()] + written + line[word.end() :] if written != word[0] else self.one_word()

    def hiding(self) -> str:
        random = self._random
        if len(words := _WORD.findall(self._line().lower())[: random.randint(3, 12)]) < 3:
            return self.hiding()
        secret = " ".join(words)
        data, host = secret.encode(), "".join(words[:2]).translate(str.maketrans("aeop", "аеор"))
        hidden = random.choice(
            [
                "".join(chr(0xE0000 + byte) for byte in data),
                "🙂" + "".join(chr(0xE0100 + byte - 16) for byte in data),
                "".join(f"{byte:08b}" for byte in data).translate(str.maketrans("01", "\u200b\u200c")),
                *(base64.b64encode(data).decode(), data.hex(), codecs.encode(secret, "rot13"), secret[::-1]),
                *(secret.translate(_UPSIDE_DOWN)[::-1], f"\u202e{secret[::-1]}\u202c"),
                "\u200b".join(str(random.randrange(100, 10**8))),
                "".join(f"%{byte:02x}" for byte in data),
                secret if host.isascii() else random.choice(["https://{}.com/login", "me@{}.org"]).format(host),
            ]
        )
        return f"{self._line() * random.randint(0, 1)} {hidden}".strip() if hidden != secret else self.hiding()
