"""Show corrections to a person, in the marks of `git diff --word-diff`."""

from hf_firo.cli.passages import Passage

_CONTEXT = 30


def _visible(text: str) -> str:
    """Line ends, terminal controls and invisible characters as escapes."""
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)


def _shortened(text: str, keeps_start: bool, keeps_end: bool) -> str:
    head, tail = _CONTEXT * keeps_start, _CONTEXT * keeps_end
    return text if len(text) <= head + tail + 3 else f"{text[:head]}...{text[len(text) - tail :]}"


def diff_line(passage: Passage) -> str:
    """Empty if nothing changes."""
    marked: list[str] = []
    done = 0
    for correction in passage.result["corrections"]:
        kept = passage.text[done : correction["start"] - passage.start]
        marked += [
            _shortened(kept, bool(marked), True),
            f"[-{correction['original']}-]{{+{correction['replacement']}+}}",
        ]
        done = correction["end"] - passage.start
    if not marked:
        return ""
    place = f"{passage.file}:{passage.line}" + f":{passage.column}" * bool(passage.column)
    return _visible(f"{place}: {''.join(marked)}{_shortened(passage.text[done:], True, False)}") + "\n"
