import json
import re
import sys
import tomllib
from pathlib import Path

import pytest

from hf_firo._extras import import_extra

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]


def installed_by(requirements):
    for requirement in requirements:
        name, extras = re.match(r"([\w-]+)(?:\[(.*)\])?", requirement).groups()
        yield {"scikit-learn": "sklearn", "ipython": "IPython"}.get(name, name.replace("-", "_"))
        for extra in extras.split(",") if name == "hf-firo" else ():
            yield from installed_by(PROJECT["optional-dependencies"][extra])


@pytest.mark.parametrize("notebook", sorted(ROOT.glob("notebooks/*.ipynb")), ids=lambda path: path.stem)
def test_the_extra_installs_what_a_notebook_imports(notebook):
    text = notebook.read_text(encoding="utf-8")
    code = "\n".join("".join(cell["source"]) for cell in json.loads(text)["cells"] if cell["cell_type"] == "code")
    extras = "hf-firo[attacks,notebooks]" if "[attacks,notebooks]" in text else "hf-firo[notebooks]"
    imported = set(re.findall(r"^(?:import|from) (\w+)", code, re.MULTILINE)) - sys.stdlib_module_names
    assert imported <= set(installed_by([*PROJECT["dependencies"], extras]))


def test_missing_module_names_its_extra():
    with pytest.raises(ImportError, match=r'pip install "\.\[train\]"'):
        import_extra("no_such_module", "train")
