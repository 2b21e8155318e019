import pytest

from hf_firo.cli import main


@pytest.fixture
def firo(tmp_path, monkeypatch, capsysbinary):
    """Runs `firo denoise` on a file, and gives its exit status, output and messages."""
    monkeypatch.chdir(tmp_path)

    def run(content, *arguments):
        (tmp_path / "in.txt").write_bytes(content)
        status = main(["denoise", *arguments, "in.txt"] if "--" not in arguments else ["denoise", *arguments])
        output, messages = capsysbinary.readouterr()
        return status, output, messages.decode()

    return run
