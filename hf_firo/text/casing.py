"""Give a replacement the look of the word that it replaces."""

from hf_firo.text.characters import APOSTROPHES


def is_slip_in_capitals(word: str) -> bool:
    """Whether it is in capitals but for one letter, which is not the s of a plural such as GPUs."""
    return len(word) > 3 and sum(map(str.islower, word)) == 1 and not word.endswith("s")


def has_displaced_capital(word: str) -> bool:
    """Whether its one capital comes second, as after an edit at the start of a name."""
    return word[:1].islower() and word[1:2].isupper() and word[2:].islower()


def styled_like(original: str, replacement: str) -> str:
    """`replacement` in the case of `original`, and with its kind of apostrophe if it has one.

    A replacement with capitals after its first letter is a user's own spelling, such as PyTorch, and keeps them.
    """
    if "'" in replacement:
        replacement = replacement.replace("'", next((sign for sign in original if sign in APOSTROPHES), "'"))
    if original.islower():
        return replacement
    capitals, small = sum(map(str.isupper, original)), sum(map(str.islower, original))
    if capitals > 1 and capitals > 2 * small:
        return replacement.upper()
    if (original[0].isupper() or has_displaced_capital(original)) and replacement.islower():
        return replacement[0].upper() + replacement[1:]
    return replacement
