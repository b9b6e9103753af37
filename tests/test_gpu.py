"""The GPU paths, on simulated CUDA."""

from types import SimpleNamespace

import numpy as np
import pytest
import torch
from pyspark import TaskContext

from spherere import InputError, Model
from spherere.spark.cluster import assigned_gpus
from spherere.stages.device import choose_device
from spherere.terms import TermSettings
from spherere.terms.sources.probe_source import ProbeSource
from spherere.training.collective import suits_nccl
from tests.jobs.processes import user_environment
from tests.masked_model import PROMPT, save_masked_model
from tests.simulated_cuda import simulated_cuda
from tests.tiny_encoder import save_tiny_encoder
from tests.world import ROOT, metrics, predictions, spherere


@pytest.mark.parametrize(
    "mistake",
    [
        lambda gpu, cpu: gpu + cpu,
        lambda gpu, cpu: gpu + cpu.to("cuda:1"),
        lambda gpu, cpu: torch.cat([gpu[:1], cpu]),
        lambda gpu, cpu: cpu[gpu.long()],
        lambda gpu, cpu: (gpu * 2).detach().numpy(),
        lambda gpu, cpu: np.asarray(cpu.cuda()),
        lambda gpu, cpu: torch.nn.Linear(2, 2)(gpu),
        lambda gpu, cpu: torch.nn.Linear(2, 2).to("cuda")(cpu),
    ],
)
def test_the_simulation_refuses_what_a_gpu_would(mistake):
    with simulated_cuda(gpus=2), pytest.raises((RuntimeError, TypeError), match=r"same device|to numpy"):
        mistake(torch.ones(2, device="cuda"), torch.ones(2))


def test_the_simulation_allows_what_a_gpu_would():
    with simulated_cuda():
        layer, cpu = torch.nn.Linear(2, 2).cuda(), torch.ones(2)
        (layer(cpu.cuda())[torch.tensor([0])] * torch.tensor(2.0)).sum().backward()
        assert layer.weight.grad.device == torch.device("cuda:0")
        assert layer.bias.grad.cpu().numpy().tolist() == [2, 0]
        assert not cpu.is_cuda


def test_auto_takes_only_a_gpu_that_torch_can_use():
    with simulated_cuda(gpus=2):
        assert [choose_device("auto", [], True, turn) for turn in range(3)] == ["cuda:0", "cuda:1", "cuda:0"]
        assert choose_device("auto", [], False, 0) == choose_device("cpu", ["0"], True, 0) == "cpu"
    with simulated_cuda(gpus=2, broken=[0]):
        assert choose_device("auto", [], True, 0) == "cuda:1"
    with simulated_cuda(broken=[0]):
        assert choose_device("auto", [], True, 0) == "cpu"
        for setting, assigned in (("cuda", []), ("auto", ["0"])):
            with pytest.raises(InputError, match="no kernel image"):
                choose_device(setting, assigned, True, 0)


@pytest.mark.parametrize(
    ("visible", "address", "device"),
    [
        ("", "1", "cuda:1"),
        ("1,0", "1", "cuda:1"),
        ("1,2", "0", "cuda:0"),
        ("1,2", "1", "cuda:1"),
        ("4,5", "5", "cuda:1"),
        ("MIG-a,MIG-b", "MIG-b", "cuda:1"),
        ("", "GPU-u1", "cuda:1"),
    ],
)
def test_a_task_takes_the_gpu_that_spark_assigns(monkeypatch, visible, address, device):
    resources = {"gpu": SimpleNamespace(addresses=[address])}
    context = SimpleNamespace(resources=lambda: resources, partitionId=lambda: 0)
    monkeypatch.setattr(TaskContext, "get", lambda: context)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    with simulated_cuda(gpus=2):
        assert choose_device("auto", list(assigned_gpus()), False, 0) == device


def test_probes_are_the_same_on_a_gpu(tmp_path):
    folder = save_masked_model(tmp_path / "masked", {"dog": "animal", "oak": "tree"}, steps=1)
    source = ProbeSource.asked(str(folder), TermSettings(prompt=PROMPT), tmp_path)
    on_cpu = source.answers(["dog", "oak tree"], tmp_path / "cpu", "cpu")
    with simulated_cuda():
        on_gpu = source.answers(["dog", "oak tree"], tmp_path / "gpu", "cuda:0")
    np.testing.assert_allclose(on_gpu.vectors, on_cpu.vectors, atol=0.01)


def test_an_address_that_is_no_gpu_here_is_refused():
    with simulated_cuda(), pytest.raises(InputError, match="assigned GPU 3"):
        choose_device("auto", ["3"], False, 0)


def test_nccl_needs_a_gpu_for_each_rank():
    assert suits_nccl(["a", "b"])
    assert not any(map(suits_nccl, (["a", "a"], ["a", None], [None, None])))


@pytest.mark.spark
def test_the_pipeline_runs_on_two_ranks_that_share_a_gpu(world, tmp_path):
    encoder, output, log = save_tiny_encoder(tmp_path / "encoder"), tmp_path / "out", tmp_path / "users"
    options = world.options(
        terms__vectors=f"[{world.vectors}, {encoder}]",
        encoder__model=encoder,
        encoder__max_steps=4,
        encoder__least_gain="null",
        job__collective="torch",
        job__cache=tmp_path / "cache",
    )
    environment = user_environment(
        HF_HUB_OFFLINE="1",  # so that fetching a kernel for the GPU fails
        PYTHONPATH=str(ROOT),
        PYSPARK_SUBMIT_ARGS="--conf spark.python.daemon.module=tests.simulated_cuda pyspark-shell",
        SIMULATED_CUDA_LOG=str(log),
    )
    places = f"--train={world.train}", f"--pairs={world.test}", f"--output={output}"
    done = spherere("run", *places, *options, "--workers=2", env=environment)
    assert done.returncode == 0, done.stderr
    users = {name.rpartition(".")[2] for name in log.read_text().split()}
    assert users >= {
        "vectors_by_source",
        "train_prior",
        "train_skipgram",
        "fine_tune",
        "load_encoder",
        "answer",
    }
    assert metrics(output)["scores"]["f1"] > 0.85
    assert all(one["checksum"] == two["checksum"] for one, two in metrics(output)["fit"]["ranks"].values())

    pairs = world.test_rows + world.new_rows
    with simulated_cuda():
        model = Model.load(output)
        on_gpu = np.array(model.predict(pairs))
        assert model.predictor.device == "cuda:0"
        assert len(model.embed(pairs[:5])) == 5
        assert model.similar(*pairs[0][:2])
    on_cpu = Model.load(output, settings={"job.device": "cpu"}).predict(pairs)
    assert np.mean(on_gpu == on_cpu) > 0.98
    assert np.mean(on_gpu[: len(world.test_rows)] == predictions(output)["relation"].to_pylist()) > 0.98
