"""The first stage: imitate the teacher's replies, with TRL's SFTTrainer."""

from collections.abc import Iterator
from typing import Any

import huggingface_hub.constants
from datasets import Dataset
from peft import LoraConfig
from transformers import PrinterCallback, TrainerCallback, set_seed
from trl import SFTConfig, SFTTrainer  # type: ignore[attr-defined]

from strategies.protocols import Embedder
from workbench.training.episode import Episode, replay
from workbench.training.folder import Checkpoints, Report
from workbench.training.settings import TrainingSettings
from workbench.training.stages.base import PADDED_TO, UNSCORED, Base
from workbench.training.trajectories import Trajectories, as_reply

Example = dict[str, list[int]]


def examples(data: Trajectories, embedder: Embedder, base: Base) -> Iterator[Example]:
    """Each segment's prompt, as a run with the teacher's memory would make it, and the teacher's reply."""
    for trajectory in data.trajectories:
        for number, (writer_call, segment) in enumerate(replay(trajectory, Episode(data.setup, embedder)), 1):
            prompt, reply = (
                base.prompt_tokens(writer_call.prompt),
                base.reply_tokens(as_reply(segment.actions)),
            )
            base.must_fit(len(prompt) + len(reply), f"Segment {number} of {trajectory.conversation}")
            yield {"input_ids": prompt + reply, "labels": [UNSCORED] * len(prompt) + reply}


def supervise(
    base: Base, taught: list[Example], settings: TrainingSettings, checkpoints: Checkpoints, report: Report
) -> None:
    huggingface_hub.constants.HF_HUB_DISABLE_TELEMETRY = True  # TRL would report each training to its makers
    set_seed(settings.seed)
    arguments = _arguments(base, settings, checkpoints, settings.supervised.steps(len(taught)))
    trainer = SFTTrainer(
        base.load(),
        arguments,
        train_dataset=Dataset.from_list(taught),
        processing_class=base.format.tokenizer,
        callbacks=[_Reporting(checkpoints, report)],
        peft_config=LoraConfig(
            task_type="CAUSAL_LM",
            r=settings.lora.rank,
            lora_alpha=settings.lora.alpha,
            target_modules="all-linear",
        ),
    )
    trainer.remove_callback(PrinterCallback)
    latest = checkpoints.latest()
    trainer.train(resume_from_checkpoint=str(latest) if latest else None)


def _arguments(base: Base, settings: TrainingSettings, checkpoints: Checkpoints, steps: int) -> SFTConfig:
    arguments = SFTConfig(
        output_dir=str(checkpoints.folder),
        max_steps=steps,
        per_device_train_batch_size=1,
        gradient_accumulation_steps=settings.supervised.batch,
        learning_rate=settings.supervised.learning_rate,
        warmup_steps=steps // 20,
        weight_decay=0.01,
        activation_checkpointing=settings.gradient_checkpointing,
        bf16=base.bfloat16,
        use_cpu=base.device == "cpu",
        seed=settings.seed,
        max_length=None,
        pad_to_multiple_of=PADDED_TO,
        dataset_kwargs={"skip_prepare_dataset": True},
        dataloader_pin_memory=False,
        save_steps=settings.supervised.checkpoint_steps,
        logging_steps=1,
        logging_nan_inf_filter=False,
        disable_tqdm=True,
        report_to="none",
    )
    arguments._n_gpu = min(1, arguments.n_gpu)  # on several, Trainer would multiply the batch
    return arguments


class _Reporting(TrainerCallback):
    def __init__(self, checkpoints: Checkpoints, report: Report) -> None:
        self._checkpoints, self._report = checkpoints, report

    def on_log(self, args: Any, state: Any, control: Any, **given: Any) -> None:
        if "loss" in (logs := given["logs"]):
            self._report(state.global_step, {"loss": logs["loss"], "gradient_norm": logs["grad_norm"]})

    def on_save(self, args: Any, state: Any, control: Any, **given: Any) -> None:
        self._checkpoints.finish(state.global_step)
