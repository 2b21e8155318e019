"""The four edits of an attacker: substitute, delete, insert and swap."""

import re
from random import Random
from unicodedata import category, east_asian_width

import regex

EDITS = ("substitute", "delete", "insert", "swap")
LETTER_RUN = re.compile(r"[^\W\d_]+")
# With its marks, which in Hindi or Tamil are most of the vowels.
MARKED_LETTER_RUN = regex.compile(r"\p{L}[\p{L}\p{M}]*")


def all_edits(word: str, kind: str, alphabet: str) -> list[str]:
    """Every other non-empty word that one edit of this kind makes, without repeats."""
    cuts = [(word[:place], word[place:]) for place in range(len(word) + 1)]
    if kind == "substitute":
        made = [left + letter + right[1:] for left, right in cuts if right for letter in alphabet]
    elif kind == "delete":
        made = [left + right[1:] for left, right in cuts if right]
    elif kind == "insert":
        made = [left + letter + right for left, right in cuts for letter in alphabet]
    elif kind == "swap":
        made = [left + right[1] + right[0] + right[2:] for left, right in cuts if len(right) > 1]
    else:
        raise ValueError(f"Expected an edit out of {EDITS}, got {kind!r}.")
    return [edited for edited in dict.fromkeys(made) if edited and edited != word]


def inner_edits(word: str, alphabet: str) -> set[str]:
    """Every other word that one edit makes between the first letter and the last."""
    if len(word) < 2:
        return set()
    inner = word[1:-1]
    made = {edited for kind in EDITS for edited in all_edits(inner, kind, alphabet)}
    return {word[0] + edited + word[-1] for edited in (made | {""} if len(inner) == 1 else made)}


def random_edit(word: str, alphabet: str, random: Random, kind: str | None = None) -> str:
    """One edit of a word of two or more letters, at a random place. By chance it may change nothing."""
    kind = kind or random.choice(EDITS)
    place = random.randrange(len(word) + (kind == "insert") - (kind == "swap"))
    if kind == "swap":
        return word[:place] + word[place + 1] + word[place] + word[place + 2 :]
    letter = "" if kind == "delete" else random.choice(alphabet)
    return word[:place] + letter + word[place + (kind != "insert") :]


def edit_of_each_kind(word: str, alphabet: str, random: Random) -> list[str]:
    """One random edit for each kind that can change `word`. Unlike `random_edit`, each does change it."""
    return [random.choice(edits) for kind in EDITS if (edits := all_edits(word, kind, alphabet))]


def inner_edit_of_each_kind(word: str, alphabet: str, random: Random) -> list[str]:
    """The same, but between the first letter and the last of the word's longest run of letters."""
    run = max(MARKED_LETTER_RUN.finditer(word), key=lambda match: len(match[0]))
    inner = inner_edits(run[0], alphabet)
    kinds = ([edit for edit in all_edits(run[0], kind, alphabet) if edit in inner] for kind in EDITS)
    return [word[: run.start()] + random.choice(edits) + word[run.end() :] for edits in kinds if edits]


def is_editable(word: str) -> bool:
    """Attacks and the robustness measure leave out words of under three letters: one edit makes them unreadable.

    A letter's mark counts as a letter. A wide letter, such as a Korean syllable, counts as two.
    """
    if word.isascii():
        return sum(map(str.isalpha, word)) >= 3
    return sum(1 + (east_asian_width(letter) == "W") for letter in "".join(MARKED_LETTER_RUN.findall(word))) >= 3


def checked_alphabet(alphabet: object) -> str:
    if not isinstance(alphabet, str) or {category(sign)[0] for sign in alphabet or " "} - {"L", "M", "N"}:
        raise ValueError(f"Expected alphabet to be a string of letters or digits, such as 'abcé', got {alphabet!r}.")
    return alphabet
