import json
import multiprocessing
import os
import signal
import socket
import subprocess
import sys
from pathlib import Path
from unittest import mock

import pytest
import torch
from support import drawn, save_views

from lfsr_cli import load_model
from lfsr_cli.models import catalog, store
from lfsr_cli.models.lite import DPTLite
from lfsr_cli.training import feeding, trainer
from lfsr_cli.training.rounded import Rounded
from lfsr_cli.training.transfer import transfer

SMALL = [
    "--recipe",
    "patch=8",
    "--recipe",
    "batch=2",
    "--recipe",
    "synthetic=0",
    "--recipe",
    "other_grids=0",
]
TINY = ["-s", "2", "--config", "width=8", "--config", "blocks=1", *SMALL]


@pytest.fixture(autouse=True)
def data(tmp_path):
    for seed in range(3):
        save_views(tmp_path / "data" / f"s{seed}", drawn(seed))


def leave_checkpoint(lfsr, *flags):
    """Run every step, and die before the weights are written."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(trainer, "_SAVE_SECONDS", 0)
        patch.setattr(trainer.Trainer, "_finish", lambda self: sys.exit())
        with pytest.raises(SystemExit):
            lfsr(*flags)


def test_training_gains_on_held_out_scenes_and_says_how(lfsr):
    clean = [f"--recipe={share}=0" for share in ("degraded", "processed", "moved", "hexagonal")]
    flags = ["--steps", 120, "--hold-out", "s0", *TINY, *clean]
    outcome = lfsr("train", "data", "-o", "w.safetensors", *flags).ok()
    assert outcome.out == "w.safetensors\n"
    training = catalog.find("w.safetensors").training
    assert (training["scenes"], training["held_out"], training["steps"]) == (
        ["s1", "s2"],
        ["s0"],
        120,
    )
    log = [json.loads(line) for line in Path("w.log.jsonl").read_text().splitlines()]
    assert [entry["step"] for entry in log] == list(range(0, 121, 12))
    [score] = lfsr("eval", "data/s0", "-m", "w.safetensors", "--json").ok().json
    assert score["psnr"] - score["bicubic_psnr"] == pytest.approx(
        max(e["gain"] for e in log), abs=0.01
    )
    assert score["psnr"] > score["bicubic_psnr"] + 0.5
    lfsr("train", "data", "-o", "w.safetensors", "--steps", 1).refused("--overwrite")


@pytest.mark.parametrize(
    "settings",
    [
        ["--recipe=optimizer=soap"],
        ["--recipe=optimizer=adam"],
        ["--recipe=average=0.3", "--recipe=hold=0.5", "--recipe=loss=rms", "--config=int8=true"],
    ],
)
@pytest.mark.parametrize("death", ["ctrl-c", "kill"])
def test_a_resumed_run_ends_as_an_unbroken_one(lfsr, monkeypatch, death, settings):
    flags = ["--steps", 20, *TINY, *settings, "--device", "cpu"]
    lfsr("train", "data", "-o", "whole.safetensors", *flags).ok()
    step = trainer.Trainer._step

    def dying(self, *arguments):
        if self.state.step == 12 and death == "kill":
            raise SystemExit
        if self.state.step == 12:
            os.kill(os.getpid(), signal.SIGINT)
        return step(self, *arguments)

    with monkeypatch.context() as patch:
        patch.setattr(trainer.Trainer, "_step", dying)
        if death == "kill":
            patch.setattr(trainer, "_SAVE_SECONDS", 0)
            with pytest.raises(SystemExit):
                lfsr("train", "data", "-o", "w.safetensors", *flags)
        else:
            assert lfsr("train", "data", "-o", "w.safetensors", *flags).status == 130
    lfsr("train", "data", "-o", "w.safetensors", *flags, "--seed", 1).refused("seed=0")
    assert "resuming at step 1" in lfsr("train", "data", "-o", "w.safetensors", *flags).ok().err
    whole, resumed = (load_model(f"{name}.safetensors").state_dict() for name in ("whole", "w"))
    assert whole["upsampler.weight"].any()
    torch.testing.assert_close(resumed, whole, atol=0, rtol=0)
    assert not Path("w.checkpoint").exists()


def test_the_weights_that_are_kept_are_the_mean_of_the_steps(lfsr, monkeypatch):
    biases, step = [], trainer.Trainer._step

    def watched(self, *arguments):
        loss = step(self, *arguments)
        biases.append(self.model.upsampler.bias.detach().clone())
        return loss

    monkeypatch.setattr(trainer.Trainer, "_step", watched)
    monkeypatch.setattr(trainer.Validator, "gains", lambda *_: [len(biases)])
    lfsr("train", "data", "-o", "w.safetensors", "--steps", 6, *TINY, "--recipe=average=1").ok()
    kept = load_model("w.safetensors").upsampler.bias
    torch.testing.assert_close(kept, torch.stack(biases).mean(0), rtol=1e-4, atol=0)


def test_weights_for_8_bits_have_ranges_even_if_no_step_improves_them(lfsr, monkeypatch):
    monkeypatch.setattr(trainer.Validator, "gains", lambda *_: [0])
    lfsr("train", "data", "-o", "w.safetensors", "--steps", 1, *TINY, "--config=int8=true").ok()
    assert catalog.find("w.safetensors").training["chosen_step"] == 0
    assert (load_model("w.safetensors").reconstruction[0].ranges != 1).all()


def test_the_papers_recipe_on_an_ablation_with_a_budget_in_minutes(lfsr):
    flags = ["-m", "dpt", "--config", "width=4", "--config", "gradient=false", "--preset", "paper"]
    lfsr("train", "data", "-o", "w.safetensors", "--minutes", 0.01, "--half", *flags, *SMALL).ok()
    weights = catalog.find("w.safetensors")
    assert (weights.training["recipe"]["optimizer"], weights.training["recipe"]["rate"]) == (
        "adam",
        2e-4,
    )
    assert weights.training["minutes"] >= 0.01 and load_model(weights.path).gradient is None


def test_fine_tuning_on_one_scene_is_never_worse_than_its_start(lfsr):
    flags = ["--init", "dpt-lite", "-s", 2, "--steps", 2, *SMALL, "--recipe", "rate=1"]
    assert "starting weights" in lfsr("train", "data/s0", "-o", "w.safetensors", *flags).ok().err
    # The ranges for 8-bit arithmetic are no parameters: they are measured anew, on this scene.
    kept, start = load_model("w.safetensors"), load_model("dpt-lite", 2)
    torch.testing.assert_close(dict(kept.named_parameters()), dict(start.named_parameters()))


@pytest.mark.parametrize(
    ("other", "cause"),
    [
        (["--crop", "2,2,24,24"], "other crop"),
        (["--views", 3], "other views"),
        (["--levels", "studio"], "other levels"),
        (["--textures", "data/s0"], "textures=0"),
    ],
)
def test_a_run_does_not_resume_on_other_pixels(lfsr, other, cause):
    flags = ["train", "data", "-o", "w.safetensors", "--steps", 2, *TINY, "--crop", "0,0,24,24"]
    leave_checkpoint(lfsr, *flags)
    lfsr(*flags, *other).refused(cause)
    assert "resuming at step 2" in lfsr(*flags).ok().err


def test_fine_tuning_resumes_after_a_release_replaces_the_shipped_weights(lfsr, monkeypatch):
    flags = ["train", "data/s0", "-o", "w.safetensors", "-s", 2, "--steps", 2, *SMALL, "--init"]
    with monkeypatch.context() as patch:
        patch.setattr(catalog.Weights, "digest", lambda self: "earlier")
        leave_checkpoint(lfsr, *flags, "dpt-lite")
    lfsr(*flags, catalog.find("dpt-lite", 2).path).refused("repeat its settings")
    assert "resuming at step 2" in lfsr(*flags, "dpt-lite").ok().err
    assert catalog.find("w.safetensors").training["init"]["sha256"] == "earlier"


@pytest.mark.parametrize("architecture", ["dpt-lite", "dpt"])
def test_x2_started_from_x4_gives_its_detail_averaged(architecture):
    x4, x2, blank4, blank2 = (
        store.build(architecture, {"width": 4, "scale": s}) for s in (4, 2, 4, 2)
    )
    transfer(x4, x2)
    blank4.start_from_bicubic()
    blank2.start_from_bicubic()
    luma = torch.rand(1, 5, 5, 6, 6)
    averaged = torch.nn.functional.avg_pool2d((x4(luma) - blank4(luma))[0], 2)
    torch.testing.assert_close((x2(luma) - blank2(luma))[0], averaged, atol=1e-4, rtol=1e-3)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--hold-out", "x"], "matches no scene"),
        (["--recipe", "speed=1"], "speed"),
        (["--recipe", "patch=64"], "patch needs"),
        (["--config", "width=wide"], "width"),
    ],
)
def test_mistakes(lfsr, flags, words):
    lfsr("train", "data", "-o", "w.safetensors", "--steps", 1, *flags).refused(words)


def train_in_two_processes(*flags):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    launcher = [
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--nproc-per-node=2",
        "--master-addr=127.0.0.1",
        f"--master-port={port}",
    ]
    environment = {**os.environ, "GLOO_SOCKET_IFNAME": "lo" if sys.platform == "linux" else "lo0"}
    command = [*launcher, "-m", "--", "lfsr_cli", "train", "data", "-o", "two.safetensors", *flags]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=200)
    assert (done.returncode, done.stdout) == (0, "two.safetensors\n"), done.stderr
    return done.stderr


def test_two_processes_over_gloo(lfsr):
    flags = ["--steps", "30", "--device", "cpu", *TINY]
    train_in_two_processes(*flags)
    lfsr("train", "data", "-o", "one.safetensors", *flags).ok()
    one, two = (catalog.find(f"{name}.safetensors").training for name in ("one", "two"))
    assert (two["processes"], two["steps"]) == (2, 30)
    assert 0 < two["held_out_gain"] != one["held_out_gain"]


def test_two_processes_train_dpt_without_warnings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    narrow = ["-m", "dpt", "-s", "2", "--config", "width=4", "--config", "depth=1"]
    assert "Warning" not in train_in_two_processes(
        "--steps", "2", "--device", "cpu", *narrow, *SMALL
    )


@pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA card")
def test_mixed_precision_on_cuda(lfsr):
    lfsr("train", "data", "-o", "w.safetensors", "--steps", 120, *TINY).ok()
    training = catalog.find("w.safetensors").training
    assert training["device"] == "cuda" and training["held_out_gain"] > 0.3


def test_a_data_sets_test_half_is_not_trained_on(lfsr, tmp_path):
    save_views(tmp_path / "set" / "test" / "secret", drawn(3))
    Path("data").rename("set/training")
    lfsr("train", "set", "-o", "w.safetensors", "--steps", 1, *TINY).ok()
    training = catalog.find("w.safetensors").training
    assert sorted(training["scenes"] + training["held_out"]) == [f"training/s{i}" for i in range(3)]


@pytest.mark.skipif(sys.platform != "linux", reason="workers are forked")
@pytest.mark.filterwarnings("ignore:This DataLoader will create")
def test_workers_change_no_weight(lfsr, monkeypatch):
    flags = ["--steps", 6, "--device", "cpu", *TINY, "--recipe", "synthetic=0.5"]
    lfsr("train", "data", "-o", "alone.safetensors", *flags).ok()
    monkeypatch.setattr(feeding, "worker_count", lambda device: 2)
    lfsr("train", "data", "-o", "helped.safetensors", *flags).ok()
    alone, helped = (load_model(f"{name}.safetensors").state_dict() for name in ("alone", "helped"))
    assert alone["upsampler.weight"].any()
    torch.testing.assert_close(helped, alone, atol=0, rtol=0)
    assert not multiprocessing.active_children()


def test_running_out_of_memory_names_the_settings_to_lower(lfsr, monkeypatch):
    full = RuntimeError("CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate`")
    monkeypatch.setattr(Rounded, "forward", mock.Mock(side_effect=full))
    outcome = lfsr("train", "data", "-o", "w.safetensors", "--steps", 1, *TINY)
    assert outcome.status == 1 and "`--recipe batch=2`" in outcome.err


def test_a_run_resumes_with_its_own_design_after_the_defaults_change(lfsr, monkeypatch):
    flags = ["train", "data", "-o", "w.safetensors", "--steps", 2, *TINY]
    with monkeypatch.context() as patch:
        patch.setattr(DPTLite, "design", {})
        patch.setattr(DPTLite, "recipe", {"rate": 1e-3})
        leave_checkpoint(lfsr, *flags)
    assert "resuming at step 2" in lfsr(*flags).ok().err
    weights = catalog.find("w.safetensors")
    assert not weights.config["lattice"] and weights.training["recipe"]["rate"] == 1e-3
