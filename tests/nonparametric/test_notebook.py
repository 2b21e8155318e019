import itertools
import json

import nbformat
from nbclient import NotebookClient


def test_notebook_runs_at_a_small_size(repository, tmp_path, monkeypatch):
    subjects = ["the plot", "the cast", "this film", "the music", "its ending", "the camera work"]
    verdicts = {"is dull": 0, "fell flat": 0, "bored me": 0, "is a joy": 1, "shines": 1, "moved me": 1}
    sentences = tmp_path / "sentences.jsonl"
    sentences.write_text(
        "\n".join(
            json.dumps({"sentence": f"{subject} {verdict}", "label": verdicts[verdict]})
            for subject, verdict in itertools.product(subjects, verdicts)
        )
    )
    monkeypatch.setenv("FIRO_SENTENCES_FILE", str(sentences))
    monkeypatch.setenv("FIRO_N_MOONS", "100")
    monkeypatch.setenv("FIRO_N_AUDITED", "10")
    monkeypatch.delenv("MPLBACKEND", raising=False)
    notebook = nbformat.read(repository / "notebooks" / "nonparametric.ipynb", as_version=4)
    assert not any(cell.get("outputs") for cell in notebook.cells)

    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": repository}}).execute()
    shown = [output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", [])]
    assert sum("image/png" in data for data in shown) == 3
    printed = "".join(output.get("text", "") for cell in notebook.cells for output in cell.get("outputs", []))
    assert "Rounded to cents, 100% still get it." in printed
    assert any("are proven stable within" in data.get("text/html", "") for data in shown)
    assert "proven optimal" in "".join(data.get("text/plain", "") for data in shown)
