"""The patterns of markup, templates and logs, by the name under which a noise protects them.

A pattern starts with one sign, which makes its search quick, and looks ahead for the rest. So matches may overlap,
and none depends on where an earlier one ended. Each is bounded in length.
"""

import re
from typing import NamedTuple

MAX_INLINE_LENGTH = 500
_BOUNDED = f"{{0,{MAX_INLINE_LENGTH}}}"
_LETTER = r"[^\W\d_]"

# Elements that do not part the letters around them.
INLINE_ELEMENTS = "a|abbr|b|bdi|big|cite|code|del|dfn|em|font|i|ins|kbd|mark|s|small|span|strike|strong|sub|sup|tt|u"
_ELEMENTS = (
    f"{INLINE_ELEMENTS}|article|aside|audio|blockquote|body|br|button|dd|details|div|dl|dt|figcaption|figure|footer|"
    "form|h[1-6]|head|header|hr|html|iframe|img|input|label|li|link|main|meta|nav|ol|option|p|pre|samp|script|section|"
    "select|style|summary|svg|table|tbody|td|textarea|th|thead|title|tr|ul|var|video"
)
_PROSE_COMMANDS = (
    "emph|text(?:bf|it|sl|sc|rm|sf)|underline|(?:sub){0,2}section|(?:sub)?paragraph|chapter|part|title|caption|"
    "footnote|thanks|enquote"
)
_KEY_COMMANDS = (
    "[a-z]{0,8}cite[a-z]{0,8}|[A-Za-z]{0,5}ref|label|begin|end|usepackage|documentclass|include[a-z]{0,10}|input|"
    "bibliography[a-z]{0,5}|bibitem|url|texttt|(?:re)?newcommand|[a-z]{1,10}setup|usetikzlibrary"
)
_OPTIONS = r"\[[^\]\n\r]{0,200}+\]"
_LEVELS = "TRACE|DEBUG|INFO|NOTICE|WARN|WARNING|ERROR|SEVERE|CRITICAL|FATAL"
_CLOCK = r"\d\d:\d\d:\d\d"


class Mark(NamedTuple):
    """It covers the text from its sign to the end of the first group, and the second group if there is one."""

    sign: str
    pattern: str  # compiled only when its sign is first met
    # Whether it makes code of the words that it touches. If not, they are prose, as they are beside a blank.
    spreads: bool


def _mark(sign: str, rest: str, spreads: bool = False) -> Mark:
    return Mark(sign, f"(?x){re.escape(sign)}(?={rest}\n)", spreads)


def _line(rest: str) -> str:
    """A line that starts so. The search is for the line feed before it."""
    return f"(?x)\\n(?=(?:{rest}\n))[^\n\r]{_BOUNDED}"


MARKS: dict[str, tuple[Mark, ...]] = {
    "inline_code": (
        _mark(
            "`",
            rf"""(?<![\w`]`) ( [^\s`][^\n\r`]{_BOUNDED}+(?<!\s)`             # `code`
                             | `{{1,2}}+[^\n\r`][^\n\r]{_BOUNDED}?`{{2,3}} ) # ``code with ` in it``""",
        ),
    ),
    "tags": (_mark("<", rf"( (?:code|kbd|samp|tt)>[^\n\r<]{_BOUNDED}+ | [/!?]?[A-Za-z-][^<>\n\r]{_BOUNDED}+> )"),),
    "markup": (
        # Template tags, and the tags of subtitles.
        _mark("{", rf"( %[^\n\r%]{_BOUNDED}+%\}} | \{{[^\n\r{{}}]{_BOUNDED}+\}}\}} | \\[^\n\r{{}}]{{1,100}}+\}} )"),
        _mark("{", r"(?<![A-Za-z*]\{) ( \w{1,40}\} )", spreads=True),
        _mark("\\", rf"( (?:{_PROSE_COMMANDS})\*?\{{ ) (?:[^{{}}\n\r]{_BOUNDED}+(\}}))?"),
        _mark("\\", rf"( (?:{_KEY_COMMANDS})\*? (?:{_OPTIONS}|\{{[^{{}}\n\r]{{0,200}}+\}}){{1,3}} )"),
        _mark("~", r"() \\[A-Za-z]"),
        # A command's options, and an accent whose letter follows a blank: fa\c cade.
        _mark("\\", rf"( [A-Za-z]{{1,30}}\*?{_OPTIONS} | [bcdHkruv]\ [A-Za-z] )", spreads=True),
        # A formula holds a command, an index or an equation, which prices and leet do not.
        _mark("$", r"(?<![\w$]\$) (?=[^$\n\r]{0,200}?[\\^_=]) ( [^\s$\d][^$\n\r]{0,200}+(?<!\s)\$ ) (?!\w)"),
        # Emphasis. One word between double underscores is more often a name, such as __init__.
        _mark("_", rf"(?<![\w\\./]_) () {_LETTER}[^_\n\r]{{0,200}}+(?<!\s) (_) (?![\w(/]|\.\w)"),
        _mark("_", rf"(?<![\w\\./]_) (_) {_LETTER}{{1,30}}+\ [^_\n\r]{{0,200}}+(?<!\s) (__) (?!\w)"),
        _mark("~", rf"(?<![\w~]~) (~) {_LETTER}[^~\n\r]{{0,200}}+(?<!\s) (~~) (?!\w)"),
        # The pieces of a word, as in <b>P</b>ortable and **mo**tor.
        _mark("<", rf"(?<={_LETTER}<) ( /?(?:{INLINE_ELEMENTS})(?:\ [^<>\n\r]{{0,200}}+)?>{_LETTER} )", spreads=True),
        _mark("*", rf"(?<![\w*]\*) ( (?:\*{_LETTER}{{1,30}}+\*|{_LETTER}{{1,30}}+)\*{_LETTER} )", spreads=True),
        # Quoted-printable's bytes, and reStructuredText's substitutions and footnotes.
        _mark("=", r"( [0-9A-F]{2} )", spreads=True),
        _mark("|", r"(?<!\S\|) ( [A-Za-z]{3,30}\| ) (?![\w|])", spreads=True),
        _mark("]", r"( _ ) (?!\w)", spreads=True),
    ),
    # Only the fixed words of markup, in which nothing can hide.
    "syntax": (
        _mark("<", rf"( /?(?i:{_ELEMENTS}) (?:\ ?/?>|(?=\s)) ) (?:(?<!>)[^<>\n\r]{_BOUNDED}+(>))?"),
        _mark("\\", r"( (?:begin|end)\{[a-z]{1,12}\*?\}(?:\[[htbpH!]{1,5}\])? )"),
        _mark("\\", rf"( (?:{_PROSE_COMMANDS}|{_KEY_COMMANDS})\*?\{{ )"),
        _mark("$", r"(?<![\w$]\$) ( [A-Za-z]\$ ) (?![\w$])"),
        # A marked initial, as in **B**est **I**n **S**lot.
        _mark("*", r"(?<![\w*]\*) ( (?:\*[A-Z]\*|[A-Z])\*[a-z]{1,30}+ ) (?![\w*])"),
        _mark("<", rf"(?<!\w<) ( (?:{INLINE_ELEMENTS})>[A-Z]</(?:{INLINE_ELEMENTS})>[a-z]{{1,30}}+ ) (?!\w)"),
    ),
}

LINES: dict[str, str] = {
    "markup": _line(r"[ ]{0,40}+ \.\.\ (?: [\w:-]{1,40}?:: | _ | \| )  # reStructuredText's directives and targets"),
    "logs": _line(
        rf"""[-dlbcps](?:[-r][-w][-xsStT]){{3}}[.+@]?\ +\d                         # a listing of files
           | \[?(?:{_LEVELS})(?:\]|:[\w.]+:|\ +\[|\ +\d{{4}}-)
           | (?=[\[\dA-Z]) [^\n\r]{{0,24}}?{_CLOCK} [^\n\r]{{0,60}}?               # a time, and a level or a process
             (?: \b(?:{_LEVELS})\b | \[(?i:{_LEVELS})\] | \blevel=\w | \w\[\d{{1,7}}\]: | \ kernel: )"""
    ),
}
# Quoted-printable breaks a line anywhere, and marks the place. The group is the letter that goes on with the word.
SOFT_BREAK = re.compile(rf"=(?<={_LETTER}=)\r?(?:\n(?=({_LETTER})?)|\Z)")
