"""Evaluating writers on conversations that they weren't trained on, with everything else fixed."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from enum import StrEnum
from functools import partial

from strategies.protocols import Embedder
from workbench.models.chat import CallFailed, Request
from workbench.models.hf.chat import unload
from workbench.models.structured import parse_reply
from workbench.training.episode import Episode, replay
from workbench.training.examiner import Examiner, FrozenModels
from workbench.training.folder import Progress
from workbench.training.rewards.memory import score_memory
from workbench.training.rewards.validity import validate
from workbench.training.trajectories import Trajectories, Trajectory

MEASURES = ("validity", "speaker_levenshtein", "chain", "accuracy")


class Decoding(StrEnum):
    FREE = "free"  # the model's own text
    CONSTRAINED = "constrained"  # held to the schema, as in a run, which hides broken JSON


@dataclass(frozen=True, slots=True)
class EpisodeResult:
    """Of one conversation."""

    episode: Episode
    # A measure has a value for each segment or question, or one for the finished memory. None: no verdict.
    values: dict[str, Sequence[float | None]] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class WriterResult:
    writer: str
    model: str | None  # None for the two yardsticks
    decoding: Decoding | None
    outcomes: list[EpisodeResult]

    @property
    def label(self) -> str:
        return f"{self.writer}, {self.decoding}" if self.decoding else self.writer


@dataclass(frozen=True, slots=True)
class Evaluation:
    data: Trajectories
    embedder: Embedder
    frozen: FrozenModels
    progress: Progress

    def run(
        self, writers: Mapping[str, str], decodings: Sequence[Decoding], examiner: Examiner | None
    ) -> list[WriterResult]:
        """One model works at a time, so that a GPU needs room for only one."""
        references, results = list(map(self._reference, self.data.trajectories)), []
        for name, model in writers.items():
            unload()
            results += [self._evaluate(name, model, decoding, references) for decoding in decodings]
        if examiner:
            unload()
            alone, taught = (
                WriterResult(name, None, None, list(map(EpisodeResult, references)))
                for name in ("no entries", "reference")
            )
            for result in (results := [*results, alone, taught]):
                self._examine(result, examiner, entries=result is not alone)
        return results

    def _reference(self, trajectory: Trajectory) -> Episode:
        episode = Episode(self.data.setup, self.embedder)
        list(replay(trajectory, episode))
        return episode

    def _evaluate(
        self, name: str, model: str, decoding: Decoding, references: Sequence[Episode]
    ) -> WriterResult:
        result, jobs = (
            WriterResult(name, model, decoding, []),
            zip(self.data.trajectories, references, strict=True),
        )
        report = partial(self.progress, f"writing: {result.label}")
        report(0, len(references), {})
        for outcome in self.frozen.each(lambda job: self._write(model, decoding, *job), jobs):
            result.outcomes.append(outcome)
            report(len(result.outcomes), len(references), {})
        return result

    def _write(
        self, model: str, decoding: Decoding, trajectory: Trajectory, reference: Episode
    ) -> EpisodeResult:
        """Validity is judged strictly. The memory gets what a run would take from the reply."""
        episode, valid = Episode(self.data.setup, self.embedder), list[float]()
        for segment in trajectory.segments:
            writer_call = episode.hear(segment)
            schema = writer_call.shape.model_json_schema() if decoding is Decoding.CONSTRAINED else None
            request = Request(
                writer_call.prompt.system,
                writer_call.prompt.user,
                self.data.setup.writing.tokens,
                schema=schema,
            )
            attempt = self.frozen.first_attempt(model, request)
            valid.append(validate(attempt, episode.ledger, writer_call.most_actions).valid)
            with suppress(CallFailed):
                episode.apply([] if attempt.cut_off else parse_reply(attempt.text, writer_call.shape).actions)
        score = score_memory(episode.ledger.entries.values(), reference.ledger.entries.values())
        values = {"validity": valid, "speaker_levenshtein": [score.speaker_levenshtein]}
        # With no update to find, a writer that wrote nothing would have a perfect chain.
        has_updates = any(entry.supersedes for entry in reference.ledger.entries.values())
        return EpisodeResult(episode, {**values, "chain": [score.chain] * has_updates})

    def _examine(self, result: WriterResult, examiner: Examiner, entries: bool) -> None:
        report = partial(self.progress, f"answering: {result.label}")
        report(0, len(result.outcomes), {})
        for done, (outcome, trajectory) in enumerate(
            zip(result.outcomes, self.data.trajectories, strict=True), 1
        ):
            outcome.values["accuracy"] = examiner.marks(
                outcome.episode, trajectory.questions, entries=entries
            )
            report(done, len(result.outcomes), {})
