"""Running a training: the checks, each stage, and its model."""

import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from math import isfinite
from pathlib import Path
from typing import TYPE_CHECKING, Any

from workbench.errors import RunStopped, WorkbenchError
from workbench.journal.status import Status
from workbench.models.encoders import TextEmbedder, load_embedder
from workbench.models.hub import ModelFiles, fetch
from workbench.prompts.catalogue import DEFAULTS
from workbench.training.examiner import Examiner, open_frozen
from workbench.training.folder import Progress, Report, State, WriterFolder, append
from workbench.training.overrides import changed_on_resume
from workbench.training.rollouts import Rollouts
from workbench.training.settings import Stage, TrainingSettings
from workbench.training.trajectories import Split, Trajectories, must_be_free, read_split
from workbench.workspace import Workspace

if TYPE_CHECKING:
    from workbench.training.stages.base import Base
    from workbench.training.stages.supervised import Example


def start(
    folder: WriterFolder,
    source: Path,
    settings: TrainingSettings,
    workspace: Workspace,
    progress: Progress | None,
) -> None:
    """The folder is made only once every check has passed. Without `progress`, a resume does the work."""
    _need_the_extra()
    if folder.exists:
        raise WorkbenchError(
            f"{folder.path} already exists, and is never overwritten.",
            f"Continue its training with `workbench writer resume {folder.path}`, or choose another --out.",
        )
    must_be_free(folder.path)
    data, files = read_split(source, Split.TRAINING), fetch(settings.base)
    if not files.revision:  # a folder, which must be found again from anywhere
        settings = settings.model_copy(update={"base": str(files.folder)})
    state = State(
        format=1,
        settings=settings,
        data=str(source.resolve()),
        segments=data.counts()["segments"],
        base_digest=files.digest(),
        prompt=DEFAULTS.fingerprint("speakermem_writer"),
    )
    with _prepared(folder, settings, data, files, workspace) as training:
        folder.create(state, data)
        if progress:
            with folder.owned():
                training.run(progress)


def resume(
    folder: WriterFolder, changes: Mapping[str, Any], workspace: Workspace, progress: Progress
) -> None:
    _need_the_extra()
    state = folder.state()
    with folder.owned():
        settings, files = changed_on_resume(folder, changes), fetch(state.settings.base)
        for what, then, now in (
            (f"The model {settings.base}", state.base_digest, files.digest()),
            ("The writer's prompt", state.prompt, DEFAULTS.fingerprint("speakermem_writer")),
        ):
            if then != now:
                raise WorkbenchError(
                    f"{what} has changed since this training began.", "Restore it, or start another training."
                )
        with _prepared(folder, settings, folder.trajectories(), files, workspace) as training:
            folder.update(settings=settings)
            training.run(progress)


def _need_the_extra() -> None:
    if missing := [name for name in ("peft", "trl") if not find_spec(name)]:
        raise WorkbenchError(
            f"Training needs {' and '.join(missing)}, which come with the extra `train`.",
            "Install it with `pip install '.[train]'` in Memory Workbench's folder.",
        )


@contextmanager
def _prepared(
    folder: WriterFolder,
    settings: TrainingSettings,
    data: Trajectories,
    files: ModelFiles,
    workspace: Workspace,
) -> Iterator["_Training"]:
    with ExitStack() as stack:
        examiner, reinforced = None, settings.reinforced
        if reinforced.steps and reinforced.questions and any(each.questions for each in data.trajectories):
            frozen = stack.enter_context(open_frozen(settings.chat, settings.concurrency, workspace))
            examiner = Examiner(settings.exam, frozen)
        from workbench.training.stages.base import Base
        from workbench.training.stages.supervised import examples

        base = Base(settings, files)
        embedder = load_embedder(data.setup.embedder, settings.device, None, settings.chat)
        stack.enter_context(closing(embedder))
        yield _Training(
            folder, settings, data, base, embedder, list(examples(data, embedder, base)), examiner
        )


@dataclass(frozen=True, slots=True)
class _Training:
    folder: WriterFolder
    settings: TrainingSettings
    data: Trajectories
    base: "Base"
    embedder: TextEmbedder
    examples: list["Example"]
    examiner: Examiner | None

    def run(self, progress: Progress) -> None:
        from workbench.training.stages.base import explaining_failures

        self.folder.update(status=Status.RUNNING, reason=None)
        try:
            with explaining_failures(self.folder.path):
                for stage in Stage:
                    self._stage(stage, progress)
        except BaseException as error:
            reason = "It was interrupted." if isinstance(error, KeyboardInterrupt) else str(error)
            self.folder.update(status=Status.STOPPED, reason=reason)
            raise
        self.folder.update(status=Status.COMPLETE)

    def _stage(self, stage: Stage, progress: Progress) -> None:
        from workbench.training.stages.base import export

        state, checkpoints = self.folder.state(), self.folder.checkpoints(stage)
        steps = state.steps(stage)
        if checkpoints.last_step() < steps:
            progress(stage, checkpoints.last_step(), steps, {})
            self._train(stage, self._reporter(stage, steps, progress))
        if steps and (state.exported.get(stage) != steps or not self.folder.model(stage).exists()):
            export(self.base, checkpoints.at(steps), self.folder.model(stage))
            self.folder.update(exported=state.exported | {stage: steps})

    def _train(self, stage: Stage, report: Report) -> None:
        from workbench.training.stages.reinforced import reinforce
        from workbench.training.stages.supervised import supervise

        folder, settings, checkpoints = self.folder, self.settings, self.folder.checkpoints(stage)
        if stage is Stage.SUPERVISED:
            supervise(self.base, self.examples, settings, checkpoints, report)
            return
        supervised = folder.checkpoints(Stage.SUPERVISED).latest()
        assert supervised
        wanted, gains = settings.reinforced, self.examiner.gains if self.examiner else None
        rollouts = Rollouts(self.data.setup, self.embedder, wanted.rollouts, wanted.questions, gains)
        steps = reinforce(self.base, self.data.trajectories, rollouts, settings, supervised, checkpoints)
        for step in steps:
            for move in step.moves:
                append(
                    folder.rollouts, {"step": step.number, "conversation": step.conversation} | move.to_json()
                )
            report(step.number, step.to_json())

    def _reporter(self, stage: Stage, steps: int, progress: Progress) -> Report:
        last = time.monotonic()

        def report(step: int, measured: Mapping[str, Any]) -> None:
            nonlocal last
            if not all(isfinite(value) for value in measured.values() if isinstance(value, float)):
                raise RunStopped(
                    f"The {stage} stage diverged at step {step}.",
                    f"Start another training with a lower {stage}.learning_rate.",
                )
            seconds, last = time.monotonic() - last, time.monotonic()
            record = {"stage": stage, "step": step, **measured, "seconds": round(seconds, 2)}
            append(self.folder.log, record)
            progress(stage, step, steps, record)

        return report
