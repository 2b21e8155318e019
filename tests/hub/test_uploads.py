"""The real Hub client against a loopback server. It reads its address on import, so each step is a new process."""

import json
import runpy
import subprocess
import sys
from pathlib import Path

import pytest
from huggingface_hub import ModelCard, SpaceCard
from transformers import AutoTokenizer, BertForMaskedLM

from hf_firo.cli import main
from hf_firo.hub import publish

running_hub = runpy.run_path(str(Path(__file__).with_name("server.py")))["running_hub"]

UPLOAD = """
import warnings
import hf_firo
from huggingface_hub import HfApi
from transformers import pipeline
from hf_firo.cli import main

out["publish"] = main(["publish", "team", "--private"])
french = pipeline("text-denoising", model=sys.argv[1])
out["first"] = french.push_to_hub("french", license="mit", language="fr", commit_message="First").oid
french = pipeline("text-denoising", model=sys.argv[1], vocabulary=["Zorglub"])
french.push_to_hub("tester/french", training_data="Second text.")
french.push_to_hub("tester/french", revision="trial", training_data="Third text.")
out["request"] = french.push_to_hub("tester/french", create_pr=True).pr_revision
french.push_to_hub("tester/french", revision="new", create_pr=True, tags=["arxiv:2310.14110"])
attacked = hf_firo.Denoiser("tester/french", noise="attack", rescorer=sys.argv[1] + "-rescorer")
attacked.push_to_hub("tester/attacked", safe_serialization=True, max_shard_size="5GB")
for name, load in (("light", hf_firo.Denoiser), ("heavy", lambda name: pipeline("text-denoising", model=name))):
    load("tester/attacked").save_pretrained(name)
    again = hf_firo.Denoiser(name)
    out[name] = again.options().noise, again.options().rescorer.kind, again.training_report()

french.save_pretrained("edited", push_to_hub=True)
card = b"---\\nlicense: mit\\n---\\nMy own words.\\n"
HfApi().upload_file(path_or_fileobj=card, path_in_repo="README.md", repo_id="tester/edited")
with warnings.catch_warnings(record=True) as caught:
    out["kept"] = french.push_to_hub("tester/edited").oid
out["warnings"] = [str(warning.message) for warning in caught]
french.push_to_hub("tester/edited", replace_card=True)

bad = {"bad_license": {"license": "two words"}, "unknown_license": {"license": "mine"}, "bad_token": {"token": "wrong"}}
for name, options in bad.items():
    try:
        french.push_to_hub("tester/never", **options)
    except (OSError, ValueError) as error:
        out[name] = str(error)

def words(**options):
    return pipeline("text-denoising", model="tester/french", **options).tokenizer.user_words

out["words"] = [words(), words(revision=out["first"]), words(revision="trial")]
out["without_task"] = pipeline(model="tester/french")("Le boulangre")[0]["denoised_text"]

import evaluate
out["metric"] = evaluate.load("team/robustness").compute(predictions=[["a", "b"]], references=["a"])
"""
REMOTE_CODE = """
from transformers import pipeline

assert "hf_firo" not in sys.modules
denoise = pipeline("text-denoising", model="team/firo-en", trust_remote_code=True)
out["result"] = denoise("I recieved teh parcel.")
denoise.save_pretrained(sys.argv[1])
out["again"] = pipeline("text-denoising", model=sys.argv[1], trust_remote_code=True)("I recieved teh parcel.")
"""
OFFLINE = """
import hf_firo
from transformers import pipeline

for name, revision in (("main", None), ("first", sys.argv[1])):
    denoise = pipeline("text-denoising", model="tester/french", revision=revision)
    out[name] = denoise("Le boulangre")[0]["denoised_text"], denoise.tokenizer.user_words
out["light"] = hf_firo.Denoiser("tester/french").user_words()
"""


def run(hub, script, argument, **environment):
    script = f"import json, sys\nout = {{}}\n{script}\nprint(json.dumps(out))"
    done = subprocess.run(
        [sys.executable, "-c", script, str(argument)],
        env=hub.environment | environment,
        cwd=hub.environment["HF_HOME"],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    *printed, out = done.stdout.splitlines()
    return json.loads(out) | {"printed": printed}


@pytest.fixture(scope="module")
def hub(tmp_path_factory):
    with running_hub(tmp_path_factory.mktemp("hub_home")) as server:
        yield server


@pytest.fixture(scope="module")
def uploaded(hub, french_model, tiny_backbone):
    rescorer = f"{french_model}-rescorer"
    BertForMaskedLM.from_pretrained(tiny_backbone).save_pretrained(rescorer)
    AutoTokenizer.from_pretrained(tiny_backbone).save_pretrained(rescorer)
    return run(hub, UPLOAD, french_model)


def card_of(hub, name, revision="main"):
    return ModelCard(hub.repositories["model", name].files(revision)["README.md"].decode())


def test_one_commit_holds_weights_tokenizer_and_card(hub, uploaded, french_model):
    repository = hub.repositories["model", "tester/french"]
    files = repository.files(uploaded["first"])
    assert repository.messages[1] == "First"
    saved = {path.name for path in french_model.iterdir()} - {"special_tokens_map.json"}  # Of transformers 4.
    assert saved | {"README.md", "remote_firo.py"} == files.keys()
    assert not [name for name, data in files.items() if str(french_model).encode() in data]
    card = card_of(hub, "tester/french", uploaded["first"])
    assert (card.data.pipeline_tag, card.data.license, card.data.language) == ("text-denoising", "mit", ["fr"])
    assert 'model="tester/french"' in card.text


def test_loads_back_by_name_and_revision(uploaded):
    assert uploaded["words"] == [["Zorglub"], [], ["Zorglub"]]
    assert uploaded["without_task"] == "Le boulanger"


def test_branches_and_pull_requests_leave_main_alone(hub, uploaded):
    assert uploaded["request"] == "refs/pr/1"
    assert "Second text." in card_of(hub, "tester/french").text
    assert "Third text." in card_of(hub, "tester/french", "trial").text


def test_a_pull_request_may_be_for_a_new_branch_and_cite_a_paper(hub, uploaded):
    assert "new" in hub.repositories["model", "tester/french"].refs
    assert "arxiv:2310.14110" in card_of(hub, "tester/french", "refs/pr/1").data.tags


def test_options_rescorer_and_report_survive_the_hub_and_a_save(uploaded, french_model):
    report = json.loads((french_model / "training.json").read_text())
    assert uploaded["light"] == uploaded["heavy"] == ["attack", "bert", report]


def test_an_edited_card_is_kept_unless_told_otherwise(hub, uploaded):
    assert card_of(hub, "tester/edited", uploaded["kept"]).text.strip() == "My own words."
    assert any("replace_card=True" in warning for warning in uploaded["warnings"])
    assert "FiRo" in card_of(hub, "tester/edited").text


def test_bad_input_creates_nothing(hub, uploaded):
    assert "Expected license" in uploaded["bad_license"]
    assert '"license" must be one of' in uploaded["unknown_license"]
    assert "401" in uploaded["bad_token"]
    assert ("model", "tester/never") not in hub.repositories


def test_loads_from_the_cache_offline(hub, uploaded):
    requests = len(hub.requests)
    out = run(hub, OFFLINE, uploaded["first"], HF_HUB_OFFLINE="1")
    assert (out["main"], out["first"]) == (["Le boulanger", ["Zorglub"]], ["Le boulanger", []])
    assert out["light"] == ["Zorglub"]
    assert len(hub.requests) == requests


def test_remote_code_needs_no_import_and_leaves_saving_as_it_was(hub, uploaded, denoise, tmp_path):
    out = run(hub, REMOTE_CODE, tmp_path)
    assert out["result"] == out["again"] == denoise("I recieved teh parcel.")
    assert not list(tmp_path.glob("*.py"))


def test_publish_uploads_the_default_model_and_three_spaces(hub, uploaded):
    metrics = ("robustness", "fidelity", "denoising")
    assert uploaded["publish"] == 0
    assert uploaded["printed"] == [f"{hub.url}/team/firo-en", *(f"{hub.url}/spaces/team/{name}" for name in metrics)]
    assert card_of(hub, "team/firo-en").data.license == "cc-by-sa-4.0"
    for name in metrics:
        space = hub.repositories["space", f"team/{name}"]
        assert space.settings.get("private") or space.settings["visibility"] == "private"
        card = SpaceCard(space.files()["README.md"].decode())
        assert card.data.sdk == space.settings["sdk"] == "static"
        assert {card.data.app_file, f"{name}.py", "requirements.txt"} == space.files().keys()
    posts = [path for method, path in hub.requests if method == "POST"]
    assert posts[:5] == ["/api/validate-yaml"] * 4 + ["/api/repos/create"]
    assert uploaded["metric"] == {"robustness": pytest.approx(2 / 3)}


def test_publish_reports_a_hub_that_is_down(tmp_path):
    with running_hub(tmp_path) as stopped:
        command = [sys.executable, "-m", "hf_firo", "publish", "team"]
    done = subprocess.run(command, env=stopped.environment, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 1
    assert "firo: " in done.stderr and "Traceback" not in done.stderr


def test_dry_run_writes_folders_and_overwrites_none(tmp_path, capsys):
    assert main(["publish", "team", "--dry-run", str(tmp_path)]) == 0
    assert [Path(line).name for line in capsys.readouterr().out.splitlines()] == [
        "firo-en",
        "robustness",
        "fidelity",
        "denoising",
    ]
    assert 'model="team/firo-en"' in (tmp_path / "firo-en/README.md").read_text(encoding="utf-8")
    with pytest.raises(FileExistsError, match="in use"):
        publish("team", dry_run=tmp_path)
    with pytest.raises(ValueError, match="no slash"):
        publish("team/model", dry_run=tmp_path / "other")
