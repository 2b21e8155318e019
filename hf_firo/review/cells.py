"""Users' text in cells that a spreadsheet neither runs nor turns into numbers and dates."""

import re

_PLAIN = re.compile(r"[^\W\d_]+(?:[ '’-][^\W\d_]+)*")
# Spreadsheets and pandas read these as values.
_VALUES = {"true", "false", "na", "nan", "null", "none", "inf", "infinity"}
# Where semicolons part the cells, a spreadsheet starts a new cell there even between our quotes.
_ESCAPED = re.compile(r'[^ -~]|\\|(?<=;)["=+@-]')
_ESCAPE = re.compile(r"\\(?:[\\nrt]|x[0-9a-f]{2}|u[0-9a-f]{4}|U00(?:0[0-9a-f]|10)[0-9a-f]{4})")


def _escape(match: re.Match[str]) -> str:
    sign = match[0]
    if sign in '"=+@-':
        return f"\\x{ord(sign):02x}"
    return sign if sign.isprintable() and sign != "\\" else ascii(sign)[1:-1]


def escaped(text: str) -> str:
    """With line ends and invisible characters as Python's escapes."""
    return _ESCAPED.sub(_escape, text)


def to_cell(text: str) -> str:
    """Anything but plain words stands in brackets. Some spreadsheets would drop the usual leading apostrophe."""
    return text if _PLAIN.fullmatch(text) and text.casefold() not in _VALUES else f"[{escaped(text)}]"


def from_cell(cell: str) -> str:
    cell = cell.strip()
    if not (cell.startswith("[") and cell.endswith("]")):
        return cell
    return _ESCAPE.sub(lambda match: match[0].encode().decode("unicode_escape"), cell[1:-1])
