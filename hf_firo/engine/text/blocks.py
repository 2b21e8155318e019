"""Find fenced code and raw HTML blocks, in block quotes and list items too, by CommonMark's rules for blocks.

It differs from CommonMark only to protect more: a fence counts in HTML and in indented text as well, and so does
the body of a reStructuredText directive that holds code.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

# Only this much of a line decides what it opens or closes, so that a stream need not hold a whole line.
_HEAD_LENGTH = 500
# These keep the lines that `_Reader.reopening` writes within that length.
_MAX_DEPTH, _MAX_MARK_LENGTH = 16, 100
_CODE_INDENT = 4
# A container is a block quote, or a list item, which is known by how far its content is indented.
_QUOTE = 0

_LINE = re.compile(r"(?!\Z)([^\r\n]*)(?:\r\n?|\n|\Z)")
# Lines that are empty or start with a letter, as nearly all prose does.
_PLAIN_LINES = re.compile(r"(?:(?:[^\W\d_][^\r\n]*+)?+(?:\r\n?+|\n))*+")
_QUOTE_MARK = re.compile(r" {0,3}> ?")
_ITEM_MARK = re.compile(r" {0,3}(?:[-+*]|([0-9]{1,9})[.)])(?: {1,4}(?=[^ ])| |\Z)")
_FENCE = re.compile(r" *+(`{3,}+(?!.*`)|~{3,})")
_RULE_OR_HEADING = re.compile(r" {0,3}(?:([-*_]) *+(?:\1 *+){2,}+\Z|#{1,6}(?: |\Z))")
_UNDERLINE = re.compile(r" {0,3}(?:=++|-++) *\Z")
_DIRECTIVE = re.compile(r" *+\.\. (?:code|code-block|sourcecode|doctest|testcode|math|raw|toctree|autosummary)::")
_RAW_OPENING = re.compile(r"<(pre|script|style)(?=\s|>|\Z)", re.IGNORECASE | re.ASCII)
_RAW_CLOSINGS = {tag: re.compile(f"</{tag}>", re.IGNORECASE | re.ASCII) for tag in ("pre", "script", "style")}


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip(" "))


def _is_blank(line: str) -> bool:
    return not line.strip(" ")


def _opening_fence(line: str) -> str:
    return found[1][:_MAX_MARK_LENGTH] if (found := _FENCE.match(line)) else ""


def _closes(fence: str, line: str) -> bool:
    mark = line.strip(" ")
    return mark.startswith(fence) and not mark.strip(fence[0])


@dataclass
class _Reader:
    """What is open between two lines."""

    containers: list[int] = field(default_factory=list)
    in_paragraph: bool = False
    in_empty_item: bool = False
    fence: str = ""
    raw_tag: str = ""
    # Of a fence that is indented too far for CommonMark, as in a docstring. It ends with the indentation.
    indented_fence: str = ""
    # The line that opened a directive. Its body is what is indented further, and changes nothing else.
    directive: str = ""

    def spans(self, text: str, end: int) -> Iterator[tuple[int, int]]:
        """Read `text[:end]`, and give each line, or part of one, that lies in a block."""
        position = 0
        while True:
            if not (self.containers or self.fence or self.raw_tag or self.indented_fence or self.directive):
                plain = _PLAIN_LINES.match(text, position, end)
                if plain and plain.end() > position:
                    last = text[max(position, plain.end() - 3) : plain.end()].removesuffix("\n").removesuffix("\r")
                    self.in_paragraph, position = last[-1:] not in "\r\n", plain.end()
            if not (line := _LINE.match(text, position, end)):
                return
            start, stop = line.span(1)
            if self._read(line[1][:_HEAD_LENGTH].removeprefix("\ufeff").expandtabs(_CODE_INDENT)):
                if self.raw_tag and (closing := _RAW_CLOSINGS[self.raw_tag].search(text, start, stop)):
                    self.raw_tag, stop = "", closing.end()
                yield start, stop
            position = line.end()

    def _read(self, line: str) -> bool:
        """Take in one line, and say whether it lies in a block."""
        if self.directive and (_is_blank(line) or _indent(line) > _indent(self.directive)):
            return True
        opening = None if self.fence or self.raw_tag or self.indented_fence else _DIRECTIVE.match(line)
        self.directive = opening[0] if opening else ""
        return bool(opening) or self._read_markdown(line)

    def _read_markdown(self, line: str) -> bool:
        depth, rest = self._continued(line)
        is_inside, self.in_empty_item = depth == len(self.containers), False
        if is_inside and (self.fence or self.raw_tag):
            if self.fence and _indent(rest) < _CODE_INDENT and _closes(self.fence, rest):
                self.fence = ""
            return True
        self.fence = self.raw_tag = ""

        opened, rest = self._opened(depth, rest, interrupts=is_inside and self.in_paragraph)
        is_blank, is_indented = _is_blank(rest), _indent(rest) >= _CODE_INDENT
        if opened or not (is_indented or (is_blank and is_inside)):
            self.indented_fence = ""
        in_block = bool(self.indented_fence)
        if in_block:
            self.indented_fence = "" if _closes(self.indented_fence, rest) else self.indented_fence
        elif raw := _RAW_OPENING.match(rest, _indent(rest)):
            self.raw_tag = raw[1].lower()
        elif is_indented:
            self.indented_fence = _opening_fence(rest)
        else:
            self.fence = _opening_fence(rest)

        continues = self.in_paragraph and not opened
        is_underline = continues and is_inside and _UNDERLINE.match(rest)
        is_text = not (is_blank or self.fence or self.raw_tag or is_underline or _RULE_OR_HEADING.match(rest))
        # A paragraph's later lines need not repeat the marks of its containers.
        if not (is_text and continues):
            self.containers[depth:] = opened
            self.in_paragraph = is_text and not is_indented
            self.in_empty_item = is_blank and bool(opened) and opened[-1] != _QUOTE
        return in_block or bool(self.fence or self.raw_tag or self.indented_fence)

    def _continued(self, line: str) -> tuple[int, str]:
        """How many of the open containers go on in this line, and the line without their marks."""
        for depth, width in enumerate(self.containers):
            if width == _QUOTE:
                if not (mark := _QUOTE_MARK.match(line)):
                    return depth, line
                line = line[mark.end() :]
            elif _is_blank(line):
                if self.in_empty_item and depth == len(self.containers) - 1:
                    return depth, line
            elif _indent(line) < width:
                return depth, line
            else:
                line = line[width:]
        return len(self.containers), line

    @staticmethod
    def _opened(depth: int, line: str, *, interrupts: bool) -> tuple[list[int], str]:
        """The containers that open in this line, and the line without their marks."""
        opened: list[int] = []
        while depth + len(opened) < _MAX_DEPTH:
            if mark := _QUOTE_MARK.match(line):
                opened.append(_QUOTE)
            elif (mark := _ITEM_MARK.match(line)) and not _RULE_OR_HEADING.match(line):
                is_empty = _is_blank(line[mark.end() :])
                if interrupts and not opened and (is_empty or int(mark[1] or 1) != 1):
                    break
                opened.append(len(mark[0].rstrip(" ")) + 1 if is_empty else mark.end())
            else:
                break
            line = line[mark.end() :]
        return opened, line

    def reopening(self) -> str:
        """Lines that bring a new reader to this state."""
        lines, prefix = [], ""
        for width in self.containers:
            # An empty heading fills the container, and leaves nothing else open.
            lines.append(prefix + ("> " if width == _QUOTE else _item_mark(width)) + "#")
            prefix += "> " if width == _QUOTE else " " * width
        if self.in_empty_item:
            lines[-1] = lines[-1].removesuffix("#")
        leaves = [
            "0" if self.in_paragraph else "",
            self.fence,
            self.raw_tag and f"<{self.raw_tag}>",
            self.indented_fence and " " * _CODE_INDENT + self.indented_fence,
        ]
        lines += [prefix + leaf for leaf in leaves if leaf]
        return "".join(line + "\n" for line in [*lines, self.directive] if line)


def _item_mark(width: int) -> str:
    indent = min(width - 2, 3)
    digits = min(width - indent - 2, 9)
    return (" " * indent + ("0" * digits + "." if digits else "-")).ljust(width)


def may_hold_block(text: str) -> bool:
    is_fenced = ("`" in text and "```" in text) or ("~" in text and "~~~" in text)
    return is_fenced or ("::" in text and ".. " in text) or ("<" in text and bool(_RAW_OPENING.search(text)))


def block_spans(text: str) -> Iterator[tuple[int, int]]:
    """Each line, or part of one, that lies in a block. A block that nothing closes runs to the end of its container."""
    return _Reader().spans(text, len(text) if may_hold_block(text) else 0)


def stand_in(text: str, cut: int) -> str:
    """A short text to take the place of `text[:cut]`, and leave the blocks of the rest as they are.

    Only a closing tag that spans the cut closes its block a few characters early.
    """
    line_start = max(text.rfind("\n", 0, cut), text.rfind("\r", 0, cut)) + 1
    reader = _Reader()
    for _ in reader.spans(text, line_start):
        pass
    if cut - line_start <= _HEAD_LENGTH:
        return reader.reopening() + text[line_start:cut]
    passed = text[line_start : cut + len("</script>")].partition("\n")[0].partition("\r")[0]
    closings = [f"</{tag}>" for tag, closing in _RAW_CLOSINGS.items() if closing.search(passed)]
    return reader.reopening() + " ".join([passed[:_HEAD_LENGTH], *closings, ""])
