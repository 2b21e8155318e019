"""A model from `firo train --language` beside symspellpy, on held-out text with generated typos and without.

The folder holds train.txt and test.txt, from language_text.py. Both correctors get wordfreq's list and train.txt.
"""

import argparse
import re
import subprocess
import unicodedata
from collections import Counter
from collections.abc import Callable, Container
from functools import cache, partial
from pathlib import Path
from random import Random

from symspellpy import SymSpell, Verbosity
from transformers import pipeline
from wordfreq import get_frequency_dict

from hf_firo.engine.text.casing import styled_like
from hf_firo.evaluation import denoising_scores
from hf_firo.noise.edits import edit_of_each_kind
from hf_firo.noise.keyboards import key_neighbours
from hf_firo.training.recipe import load_recipe

TYPO_RATE = 0.05
# symspellpy's index of all 600,000 words takes gigabytes, and its rarest words are mostly typos.
SUGGESTED_WORDS = 150_000


def words_of(alphabet: str) -> re.Pattern[str]:
    """Whole words of three or more letters, outside addresses and code."""
    return re.compile(rf"(?<![^\s(\"«„¿¡])[{alphabet}]{{3,}}(?=[,.;:!?)\"»“]*(?:\s|$))", re.IGNORECASE)


def misspelt(word: str, alphabet: str, keys: dict[str, str], random: Random) -> str:
    """A neighbouring key, a letter lost, doubled, swapped or added, or the accents lost. One in ten has two slips."""
    place = random.randrange(len(word))
    near = [key for key in keys.get(word[place], "") if key in alphabet] or alphabet
    ways = [word[:place] + random.choice(near) + word[place + 1 :], word[: place + 1] + word[place:]]
    ways += edit_of_each_kind(word, alphabet, random)
    if (plain := re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", word))) != word and plain.isascii():
        ways += [plain] * 4
    wrong = random.choice(ways)
    return misspelt(wrong, alphabet, keys, random) if len(wrong) > 5 and random.random() < 0.1 else wrong


def symspell(language: str, text: str, pattern: re.Pattern[str]) -> dict[str, Callable[[str], str]]:
    """Word by word and in each word's own case, in the settings that a user might choose."""
    counts = Counter(pattern.findall(text.lower()))
    # wordfreq writes ss for ß, so words are looked up in that form and written as the corpus has them.
    spellings = {word.casefold(): word for word, _ in reversed(counts.most_common())}
    shares, total = Counter(get_frequency_dict(language)), counts.total()
    for word, count in counts.items():
        shares[word.casefold()] += count / total
    checker = SymSpell(max_dictionary_edit_distance=2)
    for word, share in shares.most_common(SUGGESTED_WORDS):
        checker.create_dictionary_entry(word, round(share * 1e9))

    @cache
    def best(word: str, edits: int) -> str:
        term = checker.lookup(word, Verbosity.TOP, edits, include_unknown=True)[0].term
        return spellings.get(term, term)

    def replace(right: Container[str], edits: int, match: re.Match[str]) -> str:
        word = match[0].casefold()
        is_right = word in right or word in spellings or (found := best(word, edits)) == word
        return match[0] if is_right else styled_like(match[0], found)

    return {
        f"symspellpy, {name}, edits: {edits}": partial(pattern.sub, partial(replace, right, edits))
        for name, right in (("commonest words", checker.words), ("all words", shares))
        for edits in (1, 2)
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("language")
    parser.add_argument("text", type=Path)
    parser.add_argument("model")
    parser.add_argument("--hunspell", metavar="DICTIONARY", help="drop lines in which it rejects a lower-case word")
    arguments = parser.parse_args()
    recipe = load_recipe(language=arguments.language, corpus=[str(arguments.text / "train.txt")])
    pattern, keys, random = words_of(recipe.alphabet), key_neighbours(recipe.keyboard), Random(0)

    def slip(match: re.Match[str]) -> str:
        if random.random() > TYPO_RATE:
            return match[0]
        return styled_like(match[0], misspelt(match[0].lower(), recipe.alphabet, keys, random))

    clean = (arguments.text / "test.txt").read_text(encoding="utf-8").splitlines()
    sets = {"all lines": clean}
    if arguments.hunspell:
        command, text = ["hunspell", "-l", "-i", "utf-8", "-d", arguments.hunspell], "\n".join(clean)
        rejected = set(filter(str.islower, subprocess.check_output(command, input=text, encoding="utf-8").split()))
        sets["checked lines"] = [line for line in clean if rejected.isdisjoint(pattern.findall(line))]
    denoise = pipeline("text-denoising", model=arguments.model)
    correctors = {"hf-firo": lambda line: denoise(line)[0]["denoised_text"]}
    correctors |= symspell(arguments.language, (arguments.text / "train.txt").read_text(encoding="utf-8"), pattern)
    for title, clean in sets.items():
        noisy = [pattern.sub(slip, line) for line in clean]
        print(f"{title}: {sum(len(line.split()) for line in clean):,} words")
        for name, correct in correctors.items():
            scores = denoising_scores(noisy, map(correct, noisy), clean)
            shares = (f"{key} {100 * scores[key]:5.1f}" for key in ("precision", "recall", "f1"))
            damage = denoising_scores(clean, map(correct, clean), clean)["damage"]
            print(f"  {name:40}", *shares, f"damage {damage:5.2f}", flush=True)


if __name__ == "__main__":
    main()
