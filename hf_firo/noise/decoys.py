"""Right text that looks like a disguise, so that a model learns to leave it alone.

A pattern's fields are filled from the line itself: {w} is one of its words in lower case, {W} the same with a capital
and {U} in capitals; {i} and {I} are the initials of a few of its words; {c} and {C} are letters, {d} is a digit and {n}
a number. The other fields are drawn from `_CHOICES`. The patterns and lists are model-written.
"""

import re
import string
from collections.abc import Callable, Mapping
from itertools import accumulate
from random import Random

_WORD = re.compile(r"(?<![^\s\"“(])[^\W\d_]+(?=[\s,.;:!?\"”)]*(?:\s|$))")
_FIELD = re.compile(r"\{(\w+)\}")
_SPACE_AFTER_SIGN = re.compile(r"(?<=[^\W\d_][,.;:!?]) (?=[^\W\d_])")

_CHOICES = {
    name: options.split()
    for name, options in {
        "prefix": "anti co de e ex extra half inter low mid mini multi neo non off over post pre pro pseudo quasi re "
        "self semi sub super ultra un under well x",
        "suffix": "based free like style type related only friendly specific ish esque up in out off on to led less",
        "link": "to by of and in on for a the n o",
        "unit": "mg g kg lb lbs oz ml mL l L mm cm m km ft in mi mph km/h m/s s ms ns h hr hrs min d wk mo yr Hz kHz "
        "GHz kB MB GB TB Mbps px pt em dpi fps rpm V W kW kWh mAh dB k K M bn x p °C °F ° % µm μg m² am pm a.m. p.m.",
        "currency": "$ $ $ £ € ¥ ₹ US$ A$ C$ R$",
        "scale": "k K m M bn B + /mo /hr .00 .50 .99",
        "extension": "py js ts c h cpp rs go rb java sh md txt csv json yml xml html css pdf doc docx png jpg mp3 mp4 "
        "zip tar.gz exe log cfg",
        "domain": "com com org net io edu gov co.uk de ai tv",
        "dotted": "e.g. i.e. etc. a.m. p.m. U.S. U.K. U.N. U.S.A. Ph.D. M.D. B.A. M.Sc. B.C. A.D. P.S. N.B. D.C. "
        "a.k.a. w.r.t. vs. cf. viz. approx. dept. vol. pp. no. Inc. Ltd. Jr. St. Mt. R.S.V.P. o.k.",
        "slashed": "and/or and/or w/ w/o b/c c/o n/a N/A I/O A/B a/c A/C he/she s/he his/her 24/7 y/n R&D Q&A B&B P&L",
        "short": "Mr Mrs Dr St Rd Blvd Ltd Jr Sr vs ft hrs mph bpm pls thx msg txt pkg cfg src dst tmp std ctrl cmd fn "
        "ptr str btw tbh smh ppl mgmt govt hmm shh psst brr pfft nth html http ssh ftp pdf css sql tv pc dvd",
        "emoticon": ":) :-) :( :-( ;) ;-) :D :-D :P :p :/ :| :o :O :3 :* xD XD <3 </3 ^_^ ^^ -_- o_O O.o T_T >_< :'( "
        "=) B) \\o/ ¯\\_(ツ)_/¯ (y) *_* x_x",
        "emoji": "🙂 😂 😊 😍 😭 🙏 👍 👍🏽 👀 🔥 🎉 ✨ 💯 ✅ ❌ ⭐ ❤️ ☺️ ✔️ ⚠️ ➡️ ℹ️ 🅰️ 1️⃣ 🇬🇧 🇺🇸 🇮🇹 🇳🇴 "
        "👩\u200d💻 🤷\u200d♂️ ™ ® © † …",
        "operator": "+ - * / = = < > ^ × · ± ≤ ≥ ≠ ≈ == != += && |",
        "greek": "α β γ δ ε θ κ λ μ π ρ σ τ φ χ ω Δ Σ Ω",
        "ordinal": "1st 2nd 3rd 4th 5th 7th 10th 13th 21st 50th 100th 80s 90s '70s 1950s 20s",
    }.items()
}

# By kind: its weight, and patterns parted by two blanks. These are put between two of the line's words ...
_INSERTED = {
    "abbreviations": (
        6,
        "{dotted}  {dotted}  {dotted},  ({dotted})  {C}.{C}.  {C}.{C}.{C}.  {c}.{c}.  {slashed}  {C}&{C}",
    ),
    "initials": (3, "{C}. {W}  {C}. {C}. {W}  {C}.{C}. {W}  {C}.{C}.{C}. {W}  {W} {C}. {W}  {W}, {C}.  {C} {C} {W}"),
    "letters": (
        5,
        "{run}  {run}  {run}  {C} {C}  {C} {C} {C}  {c} {c}  {C}, {C}, {C}  {c}, {c}  {C}-{C}  {c}-{c}  ({c})  {c})  "
        "{C}/{C}  {C}+  {C}#  {C}++  {c}'s  '{c}'  {w} {C}  {w} {c}",
    ),
    "formulas": (
        5,
        "{c} {operator} {c}  {c}{operator}{c}  {c}{operator}{n}  {c} = {d}{c} {operator} {c}  {c}({c})  {c}({c},{c})  "
        "{C}({c}|{c})  {c}[{c}]  {c}_{c}  {c}^{d}  {c}²  {c}{d}  {d}{c}  d{c}/d{c}  |{c}|  ${c}$  {C}={c}{c}{d}  "
        "{greek}  {greek} = {n}  {greek}{c}  {greek}-{w}  {I}-{greek}  {C}{d}{C}  {C}{C}{d}  {C}{c}{C}{c}{d}  {w}={n}",
    ),
    "models": (
        5,
        "{C}{d}{C}{d}  {C}{n}  {c}{n}  {C}-{n}  {I}{n}  {i}{d}  {I}-{n}{C}  {C}{n}{c}  {d}{C}  {C}{d}{C}  {c}{d}{c}  "
        "{W}{n}  {w}{d}  {W}-{n}  v{d}.{d}  v{d}.{d}.{d}{c}  {C}{d}{d} {d}{C}{C}  {d}x{d}  {hex}  0x{hex}  #{hex}",
    ),
    "quantities": (
        6,
        "{n}{unit}  {n}{unit}  {d}{unit}  {n} {unit}  {d}.{d}{unit}  {n}-{n}{unit}  {d}'{d}\"  {d}'1{d}\"  {ordinal}  "
        "{n}-{w}  {d}:{d}0{unit}  {d}/{d}  {n}+  ~{n}  #{n}  {n}  {d} {d} {d}",
    ),
    "money": (2, "{currency}{n}  {currency}{d}  {currency}{n}{scale}  {currency}{d}{scale}  {n}{currency}  ${I}  $$$"),
    "handles": (
        4,
        "@{w}  @{W}{W}  @{w}_{w}  @{w}{n}  @{c}{w}  #{w}  #{w}{w}  #{W}{W}  #{W}{W}{W}  #{I}  r/{w}  u/{w}{n}",
    ),
    "identifiers": (
        6,
        "{w}_{w}  {w}_{w}_{w}  {U}_{U}  {w}{W}  {w}{W}{W}  {W}{W}  {I}{W}  {c}{W}  _{w}  __{w}__  {c}_{w}  {w}_{d}  "
        "{w}.{w}  {W}.{w}  {w}::{w}  {w}->{w}  ${w}  ${{w}}  {{w}}  <{w}>  </{w}>  %{c}  *{w}  &{w};  {w}:{w}  {w}={w}",
    ),
    "calls": (2, '{w}()  {w}({c})  {w}({w})  {w}.{w}()  {w}_{w}({c}, {n})  {w}{W}()  {w}[{d}]  {w}[{c}]  {w}("{w}")'),
    "paths": (
        4,
        "/{w}/{w}  ./{w}  ~/{w}/{w}  {w}/{w}/  ../{w}.{extension}  C:\\{W}\\{w}  {w}.{extension}  {w}_{w}.{extension}  "
        "{w}-{d}.{extension}  *.{extension}  .{extension}  .{w}  {w}.{domain}  {w}{w}.{domain}  www.{w}.{domain}  "
        "https://{i}.{domain}/{w}  {c}.{w}@{w}.{domain}",
    ),
    "flags": (1.5, "--{w}  --{w}-{w}  --{w}={w}  --no-{w}  -{c}  -{c}{c}{c}  -{c} -{c}  -{w}  /{c}"),
    "faces": (4, "{emoticon}  {emoticon}  {emoji}  {emoji}{emoji}  *{w}*  ***  --  ->  &  |  /  +"),
    "acronyms": (6, "{short}  {short}  {I}  {I}  ({I})  {I}s  {I}'s  {I}/{I}  {C}{C}{C}  {C}{c}{C}  {c}{C}{C}{C}"),
}
# ... and these take the place of one, which is {x}. Its first letter is {first}, and its others are {rest}.
_AROUND = {
    "compounds": (
        9,
        "{prefix}-{x}  {prefix}-{x}  {x}-{suffix}  {x}-{suffix}  {x}-{w}  {w}-{x}  {x}-{link}-{w}  {x}-{link}-{x}  "
        "{C}-{x}  {c}-{x}  {I}-{x}  {x}-{x}  {x}--{w}  {x}—{w}  {x}–{w}",
    ),
    "slashes": (3, "{x}/{w}  {w}/{x}  {x}/{w}/{w}  {x} / {w}  {x}&{w}  {x}+{w}  {x}|{w}"),
    "markdown": (
        6,
        "*{x}*  **{x}**  _{x}_  __{x}__  ***{x}***  ~~{x}~~  `{x}`  `{x}`  `{x}()`  `{x}`s  [{x}]({w}.{extension})  "
        "[{x}](https://{w}.{domain})  [{x}][{d}]  [[{x}]]  <b>{x}</b>  {x}[^{d}]  {x}[{n}]  {x}*  {x}²  #{x}  '{x}'",
    ),
    "brackets": (3, "{x}(s)  {x}(s)  {x}(es)  {x}[s]  [{first}]{rest}  [{first}]{rest}  [{x}]  ({prefix}){x}  {x}/s"),
    "endings": (2, "{x}{emoji}  {emoji}{x}  {x}{emoticon}  {x}...{w}  {x}!!!  {x}?!  {x}({w})"),
}
_JOINED_WEIGHT, _TIGHT_WEIGHT = 7, 5


def _patterns(kinds: Mapping[str, tuple[float, str]]) -> dict[str, float]:
    weights: dict[str, float] = {}
    for weight, row in kinds.values():
        for pattern in (patterns := row.split("  ")):
            weights[pattern] = weights.get(pattern, 0) + weight / len(patterns)
    return weights


_WEIGHTS = _patterns(_INSERTED) | _patterns(_AROUND)
_PATTERNS, _BOUNDS = list(_WEIGHTS), list(accumulate(_WEIGHTS.values()))


def _content_word(words: list[str], random: Random) -> str:
    """The longer of two, as names and compounds are seldom made of function words."""
    return max(random.choices(words, k=2), key=len).lower()


def _initials(words: list[str], random: Random) -> str:
    return "".join(word[0] for word in random.choices(words, k=random.randint(2, 4))).lower()


def _letter(words: list[str], random: Random) -> str:
    return random.choice(random.choice((string.ascii_lowercase, "abcfiknxyz", random.choice(words)))).lower()


def _run_of_letters(words: list[str], random: Random) -> str:
    start = random.choice((0, 0, 23, random.randrange(24)))
    letters = random.choice((string.ascii_uppercase, string.ascii_uppercase, string.ascii_lowercase))
    return random.choice("    -/").join(letters[start : start + random.choice((3, 3, 4, 5, 7))])


_DRAWN: dict[str, Callable[[list[str], Random], str]] = {
    "w": _content_word,
    "W": lambda words, random: _content_word(words, random).capitalize(),
    "U": lambda words, random: _content_word(words, random).upper(),
    "i": _initials,
    "I": lambda words, random: _initials(words, random).upper(),
    "c": _letter,
    "C": lambda words, random: _letter(words, random).upper(),
    "d": lambda _, random: str(random.randint(1, 9)),
    "n": lambda _, random: str(int(10 ** random.uniform(0, 2.3)) * random.choice((1, 1, 5, 10))),
    "hex": lambda _, random: f"{random.getrandbits(24):06x}",
    "run": _run_of_letters,
}


def _filled(pattern: str, word: str, words: list[str], random: Random) -> str:
    given = {"x": word, "first": word[0], "rest": word[1:]}

    def fill(field: re.Match[str]) -> str:
        if field[1] in _CHOICES:
            return random.choice(_CHOICES[field[1]])
        return given[field[1]] if field[1] in given else _DRAWN[field[1]](words, random)

    return _FIELD.sub(fill, pattern)


def _joined(line: str, found: list[re.Match[str]], random: Random) -> str:
    """Neighbours tied into a compound, or stressed together."""
    first = last = random.randrange(len(found))
    limit = min(first + random.choice((1, 1, 1, 2, 2, 3)), len(found) - 1)
    while last < limit and line[found[last].end() : found[last + 1].start()] == " ":
        last += 1
    start, end = found[first].start(), found[last].end()
    if last > first and random.random() < 0.8:
        return line[:start] + line[start:end].replace(" ", "-") + line[end:]
    sign = random.choice(("*", "**", "_", "`"))
    return f"{line[:start]}{sign}{line[start:end]}{sign}{line[end:]}"


def with_decoys(line: str, random: Random) -> str:
    """`line` with one more piece of right text that looks like a disguise. A line without words stays as it is."""
    found = list(_WORD.finditer(line))
    if not found:
        return line
    draw = random.uniform(0, _JOINED_WEIGHT + _TIGHT_WEIGHT + _BOUNDS[-1])
    if draw < _JOINED_WEIGHT:
        return _joined(line, found, random)
    if draw < _JOINED_WEIGHT + _TIGHT_WEIGHT and (spaces := list(_SPACE_AFTER_SIGN.finditer(line))):
        place = random.choice(spaces).start()
        return line[:place] + line[place + 1 :]
    [pattern], words = random.choices(_PATTERNS, cum_weights=_BOUNDS), [match[0] for match in found]
    if "{x}" in pattern or "{rest}" in pattern:
        host = max(random.choices(found, k=2), key=lambda match: len(match[0]))
        return line[: host.start()] + _filled(pattern, host[0], words, random) + line[host.end() :]
    piece = _filled(pattern, words[0], words, random)
    place = random.randrange(len(found) + 1)
    if place == len(found):
        return f"{line} {piece}"
    return f"{line[: found[place].start()]}{piece} {line[found[place].start() :]}"
