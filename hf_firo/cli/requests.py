"""Answer a pipe of JSON records, each on its own and at once."""

import json
from collections.abc import Callable, Iterator, Sequence
from typing import IO, Any

from hf_firo.data.tables.base import MAX_ROW_LENGTH, as_text, is_cell, too_long
from hf_firo.data.tables.json_lines import edited_object, no_text, read_object
from hf_firo.pipeline.cells import cell_result


def _lines(file: IO[bytes]) -> Iterator[bytes]:
    """Only a line feed ends one. Of a line that is too long, only the start is kept."""
    while line := file.readline(MAX_ROW_LENGTH + 1):
        yield line
        while len(line) > MAX_ROW_LENGTH and not line.endswith(b"\n"):
            line = file.readline(MAX_ROW_LENGTH + 1)


class Server:
    """With `offset_unit`, a reply has the corrections too."""

    def __init__(
        self, denoise: Callable[[str], Any], columns: Sequence[str], targets: Sequence[str], offset_unit: str | None
    ) -> None:
        self._denoise, self._targets, self._offset_unit = denoise, list(zip(columns, targets, strict=True)), offset_unit
        self.errors = 0

    def _reply(self, data: bytes, number: int, source: str) -> str:
        if len(data) > MAX_ROW_LENGTH:
            raise too_long(source, number)
        try:
            line = data.decode("utf-8-sig")
        except UnicodeError as error:
            raise ValueError(f"Expected UTF-8 on line {number} of {source}, got: {error}.") from error
        record, changes, more = read_object(line, number, source), {}, dict[str, Any]()
        for column, target in self._targets:
            if column not in record:
                raise ValueError(f"Expected a key {column!r} on line {number} of {source}, got {[*record]!r:.200}.")
            if not is_cell(cell := record[column]):
                raise no_text(column, number, source, cell)
            result = dict(cell_result(cell, self._denoise(as_text(cell))[0], self._offset_unit or "character"))
            new = result.pop("denoised_text")
            changes[target] = column, None if new == cell else new
            if self._offset_unit:
                more |= {f"{column}_" * (len(self._targets) > 1) + key: value for key, value in result.items()}
        if taken := record.keys() & {*more, *(target for column, target in self._targets if target != column)}:
            raise ValueError(f"Expected no key {min(taken)!r} on line {number} of {source}: the reply adds it.")
        # A sound object has a carriage return only as a blank, but a client might take it for a line end.
        return edited_object(line.strip(), changes, more).replace("\r", " ")

    def serve(self, file: IO[bytes], source: str, write: Callable[[str], None]) -> None:
        """Each line gets one line in reply."""
        for number, data in enumerate(_lines(file), 1):
            try:
                reply = self._reply(data, number, source)
            except ValueError as error:
                reply, self.errors = json.dumps({"error": str(error), "line": number}), self.errors + 1
            write(reply + "\n")
