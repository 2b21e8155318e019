import sys

import regex

from hf_firo.engine.text.characters import FOLDED, INVISIBLE, character_table, code_points


def test_every_default_ignorable_character_is_invisible():
    ignorable = regex.findall(r"\p{Default_Ignorable_Code_Point}", "".join(map(chr, range(sys.maxunicode + 1))))
    assert len(ignorable) > 4000
    flags = character_table("abc", ())[code_points("".join(ignorable))] // (FOLDED + 1) * (FOLDED + 1)
    assert [sign for sign, flag in zip(ignorable, flags, strict=True) if flag != INVISIBLE] == []
