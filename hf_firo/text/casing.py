"""Give a replacement the look of the word that it replaces."""

from hf_firo.text.characters import APOSTROPHES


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
    if original[0].isupper() and replacement.islower():
        return replacement[0].upper() + replacement[1:]
    return replacement
