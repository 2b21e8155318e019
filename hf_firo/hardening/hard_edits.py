"""The edits of a word that are worth trying. Most of the others are repaired, and teach nothing."""

import json
import sqlite3
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from typing import Any

from hf_firo.guarding.masking import SURE_SCORE
from hf_firo.noise.edits import EDITS, all_edits
from hf_firo.pipeline.denoisers import run_denoiser


class HardEdits:
    """One edit for each thing that the word alone can be read as. The file `store` shares them among processes."""

    def __init__(self, denoiser: Any, alphabet: str, store: Path) -> None:
        self._denoiser, self._alphabet, self._store = denoiser, alphabet, store

    def _find(self, word: str) -> list[str]:
        edits = [*dict.fromkeys([word[1:], *(one for kind in EDITS for one in all_edits(word, kind, self._alphabet))])]
        if self._denoiser is None:
            return edits
        readings = (
            (result["denoised_text"], all(fix["score"] >= SURE_SCORE for fix in result["corrections"]))
            for result in run_denoiser(self._denoiser, edits)
        )
        return list(dict(zip(readings, edits, strict=True)).values())

    def of(self, words: Iterable[str]) -> dict[str, list[str]]:
        with closing(sqlite3.connect(self._store, timeout=600)) as store, store:
            store.execute("PRAGMA synchronous = OFF")
            store.execute("CREATE TABLE IF NOT EXISTS edits (word TEXT PRIMARY KEY, edits TEXT)")
            rows = {word: store.execute("SELECT edits FROM edits WHERE word = ?", [word]).fetchall() for word in words}
            new = {word: json.dumps(self._find(word)) for word, row in rows.items() if not row}
            store.executemany("INSERT OR IGNORE INTO edits VALUES (?, ?)", new.items())
        return {word: json.loads(row[0][0] if row else new[word]) for word, row in rows.items()}
