import importlib
import os
import runpy
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest import mock

import pytest

_FOLDER = TemporaryDirectory()
_VARIABLES = runpy.run_path(str(Path(__file__).with_name("environment.py")))["without_nltk_downloads"](
    Path(_FOLDER.name)
)
# TextAttack reads these on its first import, and sets others that no later test should inherit.
with mock.patch.dict(os.environ, _VARIABLES), suppress(ModuleNotFoundError):
    importlib.import_module("textattack")


def pytest_unconfigure():
    _FOLDER.cleanup()


@pytest.fixture(scope="session")
def textattack_environment():
    return os.environ | _VARIABLES


@pytest.fixture(scope="session")
def classifier_name():
    return "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
