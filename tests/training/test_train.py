"""Checkpoints, resuming, refusals and the objective, with a tiny random model."""

import json
import math
import shutil

import pytest

from tests.support.bench import MODEL, Bench
from tests.support.writers import NOOP, Writers, generated, reply
from workbench.prompts.catalogue import DEFAULTS
from workbench.training import rollouts, train
from workbench.training.folder import WriterFolder
from workbench.training.rewards.validity import Attempt
from workbench.training.settings import Reinforced, Stage
from workbench.training.trajectories import Split, as_reply

pytestmark = pytest.mark.training
CHAT = "{% for m in messages %}{{ m.role }}\n{{ m.content }}<end>{% endfor %}assistant\n"
SETTINGS = (
    *("supervised.epochs=2", "supervised.batch=2", "supervised.checkpoint_steps=2", "bfloat16=false"),
    *("reinforced.steps=3", "reinforced.rollouts=3", "reinforced.rollouts_at_once=2"),
    *("reinforced.reply_tokens=4", "reinforced.learning_rate=1e-3", "reinforced.questions=0"),
)


@pytest.fixture(scope="module")
def material(tmp_path_factory):
    """A folder with trajectories and a model."""
    from tokenizers import ByteLevelBPETokenizer
    from transformers import LlamaConfig, LlamaForCausalLM, PreTrainedTokenizerFast

    folder = tmp_path_factory.mktemp("material")
    for split in (Split.TRAINING, Split.HELD_OUT):
        data = generated(2, split, sessions=2, messages=1)
        short = data.setup.model_copy(
            update={"writing": data.setup.writing.model_copy(update={"tokens": 16})}
        )
        split.file(folder).write_text(data.model_copy(update={"setup": short}).to_text())
    prompt = DEFAULTS.render("speakermem_writer", speakers="", date="", known="", messages="", most=8)
    pieces = ByteLevelBPETokenizer()
    texts = [prompt.system, *(as_reply(each.actions) for each in data.trajectories[0].segments)]
    pieces.train_from_iterator(texts, 800, 1, show_progress=False, special_tokens=["<end>"])
    tokenizer = PreTrainedTokenizerFast(
        tokenizer_object=pieces._tokenizer, eos_token="<end>", chat_template=CHAT
    )
    shape = {"hidden_size": 16, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 1}
    config = LlamaConfig(**shape, vocab_size=len(tokenizer), eos_token_id=0)
    for part in (tokenizer, LlamaForCausalLM(config)):
        part.save_pretrained(folder / "tiny")
    return folder


@pytest.fixture(scope="module", autouse=True)
def _something_to_learn():
    """A random model's replies all earn the same."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(rollouts, "advantages", lambda rewards: [1.0, -0.5, -0.5])
        yield


def start(bench, material, *settings):
    flags = (f"--set={setting}" for setting in (*SETTINGS, *settings))
    places = "--base", material / "tiny", "--out", bench.home / "writer", "--home", bench.home
    return bench("writer", "train", material, *places, "--json", *flags)


def weights(folder, stage=Stage.REINFORCED):
    return (folder / stage / "model.safetensors").read_bytes()


@pytest.fixture(scope="module")
def undisturbed(material, tmp_path_factory, _something_to_learn):
    bench = Bench(tmp_path_factory.mktemp("undisturbed"), None)
    result = start(bench, material)
    assert result.code == 0, result.err
    assert weights(bench.home / "writer") != weights(bench.home / "writer", Stage.SUPERVISED)
    return bench.home / "writer"


@pytest.fixture
def finished(bench, undisturbed):
    return shutil.copytree(undisturbed, bench.home / "writer")


@pytest.mark.parametrize(("stage", "step", "saved"), [("supervised", 3, 2), ("reinforced", 2, 1)])
def test_an_interrupted_training_resumes_to_the_same_weights(
    bench, material, undisturbed, stage, step, saved
):
    folder, append = WriterFolder(bench.home / "writer"), train.append

    def interrupt(path, record):
        append(path, record)
        if (record.get("stage"), record["step"]) == (stage, step):
            raise KeyboardInterrupt

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(train, "append", interrupt)
        stopped = start(bench, material)
    assert (stopped.code, "workbench writer resume" in stopped.err) == (130, True)

    # What a kill would have left besides.
    (half := folder.checkpoints(stage).at(saved + 2)).mkdir()
    (half / "adapter_model.safetensors").write_text("half")
    folder.log.write_text(folder.log.read_text() + '{"stage": "sup')
    folder.update(status=folder.state().status.RUNNING)
    shown = bench("writer", "show", folder.path, "--json").json
    assert (shown["status"], shown["stages"][stage]["saved"]) == ("stopped", saved)

    resumed = bench("writer", "resume", folder.path, "--json").json
    assert [each["done"] for each in resumed["stages"].values()] == [4, 3]
    assert weights(folder.path) == weights(undisturbed)


def test_reinforcement_can_be_added_later_and_its_past_cannot_be_changed(bench, material, undisturbed):
    first, folder = (
        start(bench, material, "reinforced.steps=0", "reinforced.beta=9").json,
        bench.home / "writer",
    )
    assert first["stages"]["reinforced"]["model"] is None

    def resume(*settings):
        return bench("writer", "resume", folder, *(f"--set={setting}" for setting in settings))

    assert resume("reinforced.steps=2", "reinforced.beta=0.1").code == 0
    assert resume("reinforced.steps=3").code == 0
    assert weights(folder) == weights(undisturbed)
    assert "--set speakermem.writing.tokens=16" in bench("writer", "show", folder).out
    assert "can't change" in resume("reinforced.beta=0").err
    assert "can't change" in resume("lora.rank=4").err
    assert "already taken 3" in resume("reinforced.steps=1").err


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        (["max_tokens=100"], "Segment 1 of training-1 takes"),
        (["supervised.epoch=1"], "Did you mean supervised.epochs?"),
        (["reinforced.rollouts=1"], "`reinforced.rollouts` should be greater"),
        (["reinforced.questions=1", "exam.reader=ollama:absent"], "absent"),
        (["reinforced.questions=1", "exam.reader=ollama:absent"], "--set exam.reader=MODEL"),
        (["base=./nowhere"], "no folder ./nowhere"),
    ],
)
def test_a_training_that_cannot_work_is_refused_before_it_begins(bench, material, settings, complaint):
    result = start(bench, material, *settings)
    assert (result.code, complaint in result.err) == (2, True), result.err
    assert not (bench.home / "writer").exists()


def test_a_writers_files_are_all_as_readable_as_each_other(finished):
    files = WriterFolder(finished).model(Stage.REINFORCED).iterdir()
    assert len({path.stat().st_mode for path in files}) == 1


def test_a_detached_training_is_stopped_and_resumed_by_name(bench, material):
    places = "--base", material / "tiny", "--out", bench.home / "writers" / "mine"
    flags = (f"--set={setting}" for setting in (*SETTINGS, "supervised.epochs=1000"))
    try:
        assert (
            bench("writer", "train", material, *places, *flags, "--detach", "--json").json["status"]
            == "running"
        )
        assert "writer stop" in bench("writer", "resume", "mine", "--detach").err
    finally:
        stopped = bench("writer", "stop", "mine")
    assert "Stopped" in stopped.err
    assert bench("writer", "show", "mine", "--json").json["reason"] == "It was interrupted."
    assert "is not running" in bench("writer", "stop", "mine").err
    assert "workbench writer" in bench("resume", "writers/mine").err


def test_steps_that_changed_no_weight_are_counted(bench, material, monkeypatch):
    monkeypatch.setattr(rollouts, "advantages", lambda rewards: None)
    assert start(bench, material).json["stages"]["reinforced"]["without_update"] == 3
    assert "3 of 3 reinforced steps changed no weight" in bench("writer", "show", "writer").out


def test_folders_are_found_in_the_workspace_from_anywhere(bench, material, finished, monkeypatch):
    shutil.copytree(material, bench.home / "data" / "mine")
    monkeypatch.chdir(material)
    assert bench("writer", "show", "writer", "--json").json["status"] == "complete"
    tiny = ("--base", material / "tiny", "--set", "reinforced.questions=0", "--set", "max_tokens=64")
    assert "nothing is ever cut" in bench("writer", "train", "data/mine", *tiny).err


def test_a_training_is_not_overwritten_shared_or_resumed_under_another_prompt(bench, material, finished):
    assert "never overwritten" in start(bench, material).err
    with WriterFolder(finished).owned():
        assert "Another process" in bench("writer", "resume", finished).err
    WriterFolder(finished).update(prompt="older")
    assert "prompt has changed" in bench("writer", "resume", finished).err


def test_the_reader_gives_the_qa_gain_and_nothing_is_reported_to_anyone(bench, material, monkeypatch):
    from huggingface_hub import constants
    from huggingface_hub.utils import _telemetry

    sent = []
    monkeypatch.delenv("CI", raising=False)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", False)
    monkeypatch.setattr(_telemetry, "_start_telemetry_thread", lambda: sent.append("telemetry"))
    bench.server.respond = Writers(None)
    exam = "reinforced.steps=1", "reinforced.questions=1", f"exam.reader={MODEL}", "exam.grader=rules"
    assert start(bench, material, *exam).code == 0
    (step,) = WriterFolder(bench.home / "writer").steps(Stage.REINFORCED)
    assert (step["qa_gain"], step["unmarked"], sent) == (0, 0, [])


def test_compare_sets_the_writers_side_by_side_on_unseen_conversations_only(bench, material, finished):
    bench.server.respond = Writers(lambda body: reply(NOOP))
    command = "writer", "compare", finished, "--with", MODEL, f"--set=exam.reader={MODEL}"
    rows = bench(*command, "--json").json["writers"]
    names = ["untrained", "supervised", "reinforced", MODEL, "no entries", "reference"]
    assert list(dict.fromkeys(row["writer"] for row in rows)) == names
    assert [row["validity"]["mean"] for row in rows if row["decoding"] == "free"] == [0, 0, 0, 1]
    assert "constrained" in bench(*command).out

    seen = json.loads((material / "training.json").read_text().replace("training-", "renamed-"))
    (bench.home / "held-out.json").write_text(json.dumps(seen | {"split": "held-out"}))
    assert "renamed-1 was trained on, as training-1" in bench(*command, "--data", bench.home).err


def test_the_objective_is_clipped_only_where_the_policy_has_already_gained():
    import torch

    from workbench.training.stages.reinforced import clipped_surrogate, kl_divergence

    now, then = torch.tensor([2.0, 0.5]).log(), torch.zeros(2)
    assert clipped_surrogate(now, then, 1, 0.2) == pytest.approx((1.2 + 0.5) / 2)
    assert clipped_surrogate(now, then, -1, 0.2) == pytest.approx(-(2 + 0.8) / 2)
    assert kl_divergence(now[:1], then[:1]) == pytest.approx(0.5 + math.log(2) - 1)


def test_no_update_is_made_too_far_from_the_supervised_model(material, undisturbed):
    import torch

    from workbench.models.hub import fetch
    from workbench.training.stages.base import Base
    from workbench.training.stages.policy import Policy
    from workbench.training.stages.reinforced import update

    folder = WriterFolder(undisturbed)
    settings, adapters = folder.state().settings, [folder.checkpoints(stage).latest() for stage in Stage]
    policy = Policy(Base(settings, fetch(settings.base)), settings, *reversed(adapters))
    before, sample = (
        [each.clone() for each in policy.parameters],
        rollouts.Sample([5, 6], [7, 8], Attempt("")),
    )
    done = update(policy, torch.optim.AdamW(policy.parameters), [(sample, 1.0)], Reinforced(kl_limit=1e-12))
    assert (done.epochs, done.kl > 0) == (0, True)
    assert all(map(torch.equal, before, policy.parameters))
