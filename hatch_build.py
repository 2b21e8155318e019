"""The build hook. It ships the compiled kernels and the built-in model's search structures in the wheel.

It runs the engine on the tests' texts under every noise, and takes the cache files that this has needed.
"""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

ROOT = Path(__file__).parent
_NOT_FOR_THE_ENGINE = ("accelerate", "huggingface_hub", "jinja2", "torch", "transformers")


class PrebuildHook(BuildHookInterface):
    def dependencies(self) -> list[str]:
        return [
            name
            for name in self.metadata.core.dependencies
            if not name.replace("-", "_").startswith(_NOT_FOR_THE_ENGINE)
        ]

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._folder = Path(mkdtemp())
        if version != "editable":
            # Under another NUMBA_CPU_NAME, the code would use instructions that its list of features lacks.
            environment = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA_")}
            subprocess.run([sys.executable, __file__, self._folder], env=environment, check=True)
            build_data["force_include"][str(self._folder)] = "hf_firo/prebuilt"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        shutil.rmtree(self._folder)


def _exercise(denoise: Any) -> None:
    from hf_firo.engine.settings import NOISES

    # Each reader has examples, so each reader's kernels are called.
    files = [ROOT / "tests/golden/texts.jsonl", *sorted(ROOT.glob("tests/examples/*.jsonl"))]
    rows = [json.loads(line) for file in files for line in file.read_bytes().splitlines()]
    texts = list(dict.fromkeys(["", *(row if isinstance(row, str) else row["text"] for row in rows)]))
    others = {"top_k": 2, "vocabulary": ["zorbulate", "New York"], "ignore": ["^x"], "protect": False, "inspect": True}
    for noise in NOISES:
        for options in ({}, others):
            # Alone, a text meets the empty arrays that a batch never has.
            for batch_size in (None, 1):
                denoise(texts, noise=noise, batch_size=batch_size, **options)
            list(denoise.with_options(noise=noise, **options).stream(f"{text}\n" for text in texts))


def prebuild(folder: Path) -> None:
    sys.path.insert(0, str(ROOT))
    from numba.core.registry import cpu_target

    from hf_firo import Denoiser, _cache, _kernel_cache
    from hf_firo.engine.features.lexicon import Lexicon

    denoise = Denoiser()
    _exercise(denoise)
    # Any other model needs the kernels that build its structures.
    lexicon = denoise.model.lexicon
    _exercise(
        Denoiser(replace(denoise.model, lexicon=Lexicon(lexicon.vocabulary.words, lexicon.arrays, lexicon.settings)))
    )

    for name, path in _cache.used.items():
        (folder / Path(name).parts[0]).mkdir(exist_ok=True)
        shutil.copyfile(path, folder / Path(name).parts[0] / path.name)
    target = cpu_target.target_context.codegen().magic_tuple()
    features = " ".join(sorted(_kernel_cache.features_of(target)))
    (folder / _kernel_cache.toolchain(target) / _kernel_cache.FEATURES).write_text(features, encoding="ascii")


if __name__ == "__main__":
    prebuild(Path(sys.argv[1]))
