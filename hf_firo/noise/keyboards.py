"""Which keys lie next to which."""

from collections.abc import Sequence

# Each row starts about half a key to the right of the one above.
QWERTY = ("1234567890-=", "qwertyuiop[]", "asdfghjkl;'", "zxcvbnm,./")
_AROUND = ((-1, 0), (-1, 1), (0, -1), (0, 1), (1, -1), (1, 0))
# Those who draw a keyboard as a square grid count these too.
_FARTHER = ((-1, -1), (1, 1))


def key_neighbours(rows: Sequence[str]) -> dict[str, str]:
    """For each key, the keys to draw a slip from. Those that touch it are there three times."""
    keys = {(row, column): key for row, line in enumerate(rows) for column, key in enumerate(line)}
    return {
        key: "".join(keys.get((row + down, column + right), "") for down, right in 3 * _AROUND + _FARTHER)
        for (row, column), key in keys.items()
    }


def space_keys(rows: Sequence[str]) -> str:
    """The keys above the space bar."""
    return rows[-1][2:7] if rows else ""
