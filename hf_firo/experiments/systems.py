"""Which defence goes with which backbone and attack, and the name of each such row."""

from hf_firo.experiments.defences import ABLATIONS

# What a backbone was fine-tuned on: raw text, or the text as its defence leaves it.
RAW, PROCESSED = "raw", "processed"
BLACK_BOX, WHITE_BOX, CLEAN, CERTIFIED = "black_box", "white_box", "clean", "certified"
# A white-box attack with only the edits that RobEn's clusters cover.
INNER = "white_box_inner"
UNDER_INNER = ("firo", "paper", "roben")
# Each defence with the backbone that it is put in front of. RobEn cannot work with a raw one.
SYSTEMS = (
    *((defence, RAW) for defence in ("none", "firo", "paper", "scrnn_u", "scrnn_p", "adversarial")),
    *((defence, PROCESSED) for defence in ("roben", "firo", "paper", "scrnn_u", "scrnn_p")),
    *((defence, RAW) for defence in ABLATIONS),
)


def row_name(defence: str, text: str, attack: str) -> str:
    return f"{defence}/{text}/{attack}"


def attacks_on(defence: str, is_ner: bool) -> tuple[str, ...]:
    if is_ner:
        return () if defence in ABLATIONS else (BLACK_BOX,)
    return (BLACK_BOX, WHITE_BOX, INNER) if defence in UNDER_INNER else (BLACK_BOX, WHITE_BOX)
