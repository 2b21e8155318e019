"""Give a replacement the look of the word that it replaces."""

from hf_firo.engine.text.characters import APOSTROPHES
from hf_firo.engine.text.words import LOWER, MIXED, TITLE, UPPER


def case_before_edit(word: str) -> int:
    """The case that a word of mixed case had, if one edit mixed it."""
    capitals, small = sum(map(str.isupper, word)), sum(map(str.islower, word))
    if capitals == 1:
        # An edit at the start of a name leaves its capital second.
        return TITLE if word[1].isupper() else LOWER
    if small == 1 and capitals > 2:
        # GPUs is a plural.
        return MIXED if word.endswith("s") else UPPER
    return TITLE if capitals == 2 and word[0].isupper() else MIXED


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
    is_displaced = capitals == 1 and original[1:2] == replacement[:1].upper()
    if (original[0].isupper() or is_displaced) and replacement.islower():
        return replacement[0].upper() + replacement[1:]
    return replacement
