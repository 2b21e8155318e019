import pytest
import torch
from safetensors.torch import load_file, save_file

from hf_firo.training.checkpoints import load_checkpoint, save_checkpoint


@pytest.fixture
def run(tmp_path):
    model = torch.nn.Linear(2, 2)
    optimizer = torch.optim.Adam(model.parameters())
    model(torch.ones(2)).sum().backward()
    optimizer.step()
    save_checkpoint(tmp_path / "checkpoint", 7, model, optimizer)
    return tmp_path / "checkpoint", model, optimizer


@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: data[:-9], lambda data: data[:-2] + b"\1\2"])
def test_a_damaged_checkpoint_is_named(run, damage):
    run[0].write_bytes(damage(run[0].read_bytes()))
    with pytest.raises(ValueError, match="checkpoint is damaged"):
        load_checkpoint(*run)


def test_a_checkpoint_without_a_checksum_is_refused(run):
    save_file({name: value.clone() for name, value in load_file(run[0]).items() if name != "checksum"}, run[0])
    with pytest.raises(ValueError, match="Delete it"):
        load_checkpoint(*run)
