"""Pin what a model makes of texts.jsonl: python tests/golden/pin.py MODEL OUTPUT

The texts are model-written. Pin again only for a new built-in model or a corrected wrong result, and read the diff.
"""

import json
import sys
from pathlib import Path

from hf_firo import Denoiser

OPTIONS = {
    "default": {},
    "between": {"noise_rate": 0.15, "threshold": 0.2, "top_k": 2},
    "unprotected": {"protect": False, "ignore": r"\bT\w+"},
    "own words": {"vocabulary": ["zorbulate", "FlowMatic", "Quenthara"]},
    **{noise: {"noise": noise} for noise in ("attack", "ocr", "query", "auto")},
}
TEXTS = [json.loads(line) for line in Path(__file__).with_name("texts.jsonl").read_text("utf-8").splitlines()]


def outputs(denoise, options):
    """For each text, its corrections as [start, end, replacement, score, replacement, score, ...]."""
    return [
        [
            [fix["start"], fix["end"]]
            + [one[key] for one in (fix, *fix.get("alternatives", ())) for key in ("replacement", "score")]
            for fix in result["corrections"]
        ]
        for result in denoise(TEXTS, **options)
    ]


if __name__ == "__main__":
    denoise = Denoiser(sys.argv[1])
    rows = [[name, row] for name, options in OPTIONS.items() for row in outputs(denoise, options)]
    Path(sys.argv[2]).write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
