import json
import multiprocessing
import shutil
from pathlib import Path
from random import Random

import numpy as np
import pytest
import torch
from safetensors import safe_open
from safetensors.numpy import save_file
from transformers import AutoModel, AutoTokenizer, pipeline

import hf_firo
from hf_firo.model import table_layout

FORMAT_1 = Path(__file__).parents[1] / "golden" / "format_1"
TABLES, WEIGHTS = "tables.safetensors", "model.safetensors"
TEXT = "Teh poeple of the wrold wuold nto beleive ofthe gоod peo ple, and thier freinds wer sooooo hapy."


def load(folder):
    return pipeline("text-denoising", model=str(folder))


@pytest.fixture
def old(tmp_path):
    """Without checksums."""
    return shutil.copytree(FORMAT_1, tmp_path / "old")


@pytest.fixture
def new(tmp_path):
    load(FORMAT_1).save_pretrained(tmp_path / "new")
    return tmp_path / "new"


def read(path):
    with safe_open(path, "numpy") as file:
        names = file.keys()
        return {name: file.get_tensor(name).copy() for name in names}, file.metadata()


def change(path, name, how):
    arrays, metadata = read(path)
    arrays[name] = np.array(how(arrays[name]), order="C")
    save_file(arrays, path, metadata)


def put(place, value):
    def how(array):
        array[place] = value
        return array

    return how


def edit_json(path, **values):
    path.write_text(json.dumps(json.loads(path.read_text()) | values))


def edit_words(folder, how):
    words = (folder / "vocab.txt").read_text(encoding="utf-8").splitlines()
    (folder / "vocab.txt").write_text("\n".join(how(words)) + "\n", encoding="utf-8")


def test_the_layout_covers_every_table(french_model):
    assert read(french_model / TABLES)[0].keys() == table_layout.TABLES.keys()


@pytest.mark.parametrize("name", sorted(read(FORMAT_1 / TABLES)[0]))
def test_a_table_of_another_type_or_shape_is_refused(old, name):
    for how in (lambda a: a.astype(np.int64), lambda a: a[None], lambda a: a[..., :-1] if a.ndim else [a]):
        shutil.copy(FORMAT_1 / TABLES, old)
        change(old / TABLES, name, how)
        with pytest.raises(ValueError, match=TABLES):
            AutoTokenizer.from_pretrained(old)


@pytest.mark.parametrize(
    ("file", "name", "how"),
    [
        (TABLES, "clusters.words", put((9, 0), 5005)),
        (TABLES, "clusters.words", put((9, 0), -1)),
        (TABLES, "clusters.words", put((9, 1), -2)),
        (TABLES, "clusters.details", put((9, 2), -100)),
        (TABLES, "clusters.starts", put(-1, 10**6)),
        (TABLES, "clusters.starts", put(0, -5)),
        (TABLES, "clusters.starts", put(900, 0)),
        (TABLES, "clusters.starts", put(slice(900), 0)),
        (TABLES, "counts.ngrams", lambda array: array[:0]),
        (TABLES, "counts.words", put((9, 0), np.nan)),
        (TABLES, "counts.words", put((9, 2), 2)),
        (TABLES, "counts.log_total", lambda array: np.inf),
        (TABLES, "edits.pieces", put((0, 9), 1200)),
        (TABLES, "evidence.fingerprints", np.flip),
        (TABLES, "misspellings.hashes", np.flip),
        (TABLES, "misspellings.proposals", put((9, 0), 2**30)),
        (WEIGHTS, "scorer.hidden.weight", put((0, 0), np.nan)),
        (WEIGHTS, "word_embeddings.weight", put((9, 0), -np.inf)),
        (WEIGHTS, "word_embeddings.weight", lambda array: array[:-1]),
        (WEIGHTS, "embedding_rows", put(9, 1024)),
    ],
)
def test_a_value_that_code_relies_on_is_checked_without_checksums(old, file, name, how):
    change(old / file, name, how)
    with pytest.raises(ValueError, match=name) as error:
        load(old)
    assert file in str(error.value)


@pytest.mark.parametrize(
    "how",
    [
        sorted,
        lambda words: words[:4] + sorted(words[4:]),
        lambda words: [*words[:5], words[6], words[5], *words[7:]],
        lambda words: [*words[:-1], words[-2]],
        lambda words: [*words[:-1], "a" * 31],
        lambda words: [*words[:-2], "", words[-1]],
    ],
)
def test_other_words_are_refused_without_checksums(old, how):
    edit_words(old, how)
    with pytest.raises(ValueError, match=r"vocab\.txt"):
        AutoTokenizer.from_pretrained(old)


def test_words_as_an_editor_saves_them_keep_their_checksum(new):
    words = (new / "vocab.txt").read_bytes()
    (new / "vocab.txt").write_bytes(b"\xef\xbb\xbf" + words.rstrip().replace(b"\n", b"\r\n"))
    assert load(new)(TEXT) == load(FORMAT_1)(TEXT)


@pytest.mark.parametrize("content", [None, "{}", "[]", '{"format_version": 1, "user_words": "word"}', '{"forma'])
def test_the_settings_of_the_tokenizer_are_needed(old, content):
    (old / "tokenizer_config.json").unlink()
    if content:
        (old / "tokenizer_config.json").write_text(content)
    with pytest.raises(ValueError, match=r"tokenizer_config\.json"):
        hf_firo.FiroTokenizer.from_pretrained(old)


@pytest.mark.parametrize(
    "values",
    [{"context": "none"}, {"context_window": 2}, {"hidden_size": -1}, {"rescorer_weights": {"prior": float("nan")}}],
)
def test_a_configuration_that_does_not_fit_is_refused(old, values):
    edit_json(old / "config.json", **values)
    with pytest.raises(ValueError, match=r"config\.json|hidden_size|rescorer_weights"):
        AutoModel.from_pretrained(old)


@pytest.mark.parametrize(("file", "name"), [(TABLES, "counts.ngrams"), (WEIGHTS, "scorer.hidden.weight")])
def test_checksums_show_a_changed_value_until_they_are_deleted(new, file, name):
    change(new / file, name, put((0, 0), 1))
    with pytest.raises(ValueError, match=f"{name} in .*{file} to have the checksum"):
        load(new)
    edit_json(new / ("config.json" if file == WEIGHTS else "tokenizer_config.json"), checksums=None)
    assert load(new)("teh people")[0]["denoised_text"] == "the people"


def test_checksums_follow_changed_and_rounded_weights(new):
    model = AutoModel.from_pretrained(new)
    with torch.no_grad():
        model.scorer.hidden.weight.mul_(1.001)
    model.save_pretrained(new)
    assert AutoModel.from_pretrained(new).scorer.hidden.weight.equal(model.scorer.hidden.weight)
    AutoModel.from_pretrained(new, dtype=torch.bfloat16).save_pretrained(new)
    assert AutoModel.from_pretrained(new).scorer.hidden.weight.bfloat16().equal(model.scorer.hidden.weight.bfloat16())


def test_the_built_in_model_has_checksums():
    for name in ("config.json", "tokenizer_config.json"):
        assert len(json.loads(Path(hf_firo.DEFAULT_MODEL, name).read_text())["checksums"]) > 10


def mangle(folder, random):
    file = folder / random.choice([TABLES] * 4 + [WEIGHTS, "vocab.txt", "config.json", "tokenizer_config.json"])

    def flipped(content, reach):
        content = bytearray(content)
        for _ in range(random.choice([1, 1, 3, 300])):
            content[random.randrange(min(reach, len(content)))] ^= 1 << random.randrange(8)
        return content

    if file.suffix == ".safetensors" and random.random() < 0.8:
        name = random.choice(sorted(name for name, array in read(file)[0].items() if array.size))
        change(file, name, lambda a: np.frombuffer(flipped(a.tobytes(), a.nbytes), a.dtype).reshape(a.shape))
    else:
        file.write_bytes(flipped(file.read_bytes(), random.choice([2000, 30_000])))


def load_mangled(folder, copy, seeds, expected, noises=("human", "attack")):
    torch.set_num_threads(1)
    for seed in seeds:
        print("seed", seed, flush=True)
        mangle(shutil.copytree(folder, copy, dirs_exist_ok=True), Random(seed))
        try:
            denoise = load(copy)
        except (ValueError, OSError):
            continue
        [result] = denoise(TEXT, noise="attack", top_k=3)
        assert all(0 <= correction["score"] <= 1 for correction in result["corrections"])
        assert expected in (None, result)
        words = denoise.tokenizer.convert_ids_to_tokens(list(range(4, min(denoise.tokenizer.vocab_size, 5005))))
        for noise in noises:
            denoise([*words, "l.e ga-\nrçon $œur m0n é l è v e 1a cr*me ﬁ"], noise=noise)


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="A new process is slow to start.")
@pytest.mark.parametrize("has_checksums", [False, True])
def test_flipped_bits_give_an_error_or_a_sound_model(old, new, tmp_path, has_checksums):
    [result] = load(old)(TEXT, noise="attack", top_k=3)
    job = (new, tmp_path / "copy", range(40), result) if has_checksums else (old, tmp_path / "copy", range(60), None)
    child = multiprocessing.get_context("fork").Process(target=load_mangled, args=job, daemon=True)
    child.start()
    child.join(600)
    assert child.exitcode == 0


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="A new process is slow to start.")
def test_flipped_bits_in_the_current_format_give_an_error_or_a_sound_model(french_model, tmp_path):
    folder, noises = shutil.copytree(french_model, tmp_path / "model"), ("attack", "ocr")
    for name in ("config.json", "tokenizer_config.json"):
        edit_json(folder / name, checksums=None)
    for noise in noises:
        load(folder)(TEXT, noise=noise)
    job = folder, tmp_path / "copy", range(60), None, noises
    child = multiprocessing.get_context("fork").Process(target=load_mangled, args=job, daemon=True)
    child.start()
    child.join(600)
    assert child.exitcode == 0
