"""TextAttack's CSV log, with texts that a spreadsheet will not run."""

import re
from typing import Any

from textattack import AttackArgs
from textattack.loggers import AttackLogManager, CSVLogger

_FORMULA_START = re.compile(r"\A(?=[\t\r]|\s*[=+\-@＝＋－＠])")


class _TextLogger(CSVLogger):
    """Writes an apostrophe, a spreadsheet's sign for text, before each text that starts like a formula."""

    df: Any

    def flush(self) -> None:
        self.df = self.df.map(lambda cell: _FORMULA_START.sub("'", cell) if isinstance(cell, str) else cell)
        super().flush()


def log_manager(arguments: AttackArgs) -> AttackLogManager:
    manager = AttackArgs.create_loggers_from_args(arguments)
    manager.loggers = [
        _TextLogger(logger.filename, logger.color_method) if isinstance(logger, CSVLogger) else logger
        for logger in manager.loggers
    ]
    return manager
