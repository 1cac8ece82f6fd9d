"""An experiment, checked against its data and against the runs that it already has. Nothing is written."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from itertools import chain
from pathlib import Path
from typing import Any

from workbench.analysis.summary import summarise_each
from workbench.config.dotted import flatten
from workbench.config.effects import all_but_recall, effective_settings, is_sampled
from workbench.config.overrides import OPERATIONAL, make_settings
from workbench.datasets.catalogue import CATALOGUE
from workbench.engine.runner import has_learnt
from workbench.engine.versions import strategy_version
from workbench.errors import WorkbenchError
from workbench.experiment.cells import Cell, cells_of, distinct, made_unique, name_for
from workbench.experiment.design import SHIPPED, Axes, ValidationErrors, anchored, locate, read_design
from workbench.experiment.record import (
    ExperimentFolder,
    ExperimentRecord,
    Places,
    experiment_folder,
    read_record,
)
from workbench.experiment.run_data import RunDataCache
from workbench.files import read_text
from workbench.journal.journal import read_journal
from workbench.journal.paths import (
    StoredFile,
    digest_of,
    is_path,
    is_same_class,
    moved,
    moved_plugin,
    plugin_of,
    plugin_with,
    stored_files,
)
from workbench.models.pool import parse_spec
from workbench.models.secrets import masked
from workbench.plugins.load import source_digest
from workbench.plugins.names import BUILT_IN, file_of
from workbench.prompts.catalogue import PROMPTS, read_templates
from workbench.text import counted, listed
from workbench.workspace import RunFolder, Workspace


@dataclass(frozen=True)
class Plan:
    folder: ExperimentFolder
    record: ExperimentRecord
    names: dict[Cell, str]  # in the file's order
    notes: list[str]
    damaged: dict[str, WorkbenchError]  # the runs that can't be read, which are left as they are

    def run(self, cell: Cell) -> RunFolder:
        return RunFolder(self.folder.workspace.runs / self.names[cell])

    def lender(self, cell: Cell) -> Cell | None:
        """A cell that differs only in recall, and whose run has learnt what this one's would."""
        alike = (
            each
            for each, name in self.names.items()
            if each.learning == cell.learning and name not in self.damaged
        )
        return (
            None
            if cell.settings.learn_only
            else next((c for c in alike if _can_lend(self.run(c), cell)), None)
        )

    def learners(self) -> list[Cell]:
        """Those that learn for themselves, if nothing fails."""
        firsts: dict[str, Cell] = {}
        for cell in sorted(self.in_order(), key=lambda cell: not self.run(cell).journal.exists()):
            firsts.setdefault(cell.identity() if cell.settings.learn_only else cell.learning, cell)
        return [cell for cell in firsts.values() if not cell.source]

    def taking_turns_with(self, cell: Cell) -> list[RunFolder]:
        """Under `until_clear`, the runs that share its questions and their order, its own included.

        None while one is damaged, since the group can't be changed then.
        """
        group = [self.run(each) for each in self.names if cell.turns and each.turns == cell.turns]
        return [] if any(run.name in self.damaged for run in group) else group

    def in_order(self) -> list[Cell]:
        """The order of work: whatever can use the loaded model goes before a run that needs another."""
        models = {cell: cell.requirements.chat_models for cell in self.names}
        waiting, done = dict.fromkeys(self.names), list[Cell]()
        loaded: tuple[str, ...] = ()
        while waiting:
            ready = [cell for cell in waiting if cell.source not in waiting]
            cell = max(ready, key=lambda c: (models[c][:1] == loaded[-1:], models[c][:1] == loaded[:1]))
            loaded = models[cell] or loaded
            del waiting[cell]
            done.append(cell)
        return done


def _can_lend(run: RunFolder, cell: Cell) -> bool:
    """A reexam inherits its source's graders, to which a regrade may have added one that costs money."""
    if not run.journal.is_file():
        return False
    with read_journal(run.journal) as journal:
        same_graders = set(journal.meta.settings["graders"]) == set(cell.settings.graders)
        return same_graders and has_learnt(journal) and not journal.meta.reexam_of


def as_flags(workspace: Workspace, values: Mapping[str, Any], strategies: Sequence[str] = ()) -> Axes:
    """A command line's settings, whose paths start from the current folder."""
    flags = {key: [anchored(key, value, Path(), workspace.data)] for key, value in flatten(values).items()}
    return flags | ({"strategy": list(strategies)} if strategies else {})


def plan_experiment(
    workspace: Workspace,
    source: str,
    flags: Axes,
    name: str | None = None,
    text: str | None = None,
    *,
    again: bool = False,
) -> Plan:
    errors = ValidationErrors(source)
    design = read_design(source, workspace.data, errors, text)
    folder = experiment_folder(workspace, name or "-".join(design.name.split()))
    earlier, defaults = (record.runs, record.defaults) if (record := read_record(folder)) else ([], {})
    kept = [run for each in earlier if (run := RunFolder(workspace.runs / each)).journal.is_file()]
    _, damaged = summarise_each(kept)
    if again and record:  # the workspace may have moved
        places = Places(folder, record, damaged)
        flags = places.of(flags)
        for block in (design.matrix, *design.blocks):
            block.axes, block.of = places.of(block.axes), places.of(block.of)
    design.matrix.axes |= {key: value for key, value in defaults.items() if key not in design.matrix.axes}
    written = cells_of(design, flags, errors)
    cells = distinct(written)
    strategies = list(dict.fromkeys(cell.settings.strategy for cell in cells))
    stored = cache(partial(_stored, workspace, strategies, cache(digest_of), damaged))
    names = _match(cells, folder, earlier, stored, errors)
    _check_run_data(workspace, {c: run for c, run in names.items() if run not in damaged}, stored, errors)
    errors.refuse_any()

    notes = list(_notes(names, written, [run.name for run in kept]))
    runs = list(dict.fromkeys([*earlier, *names.values()]))
    text = read_text(locate(source)) if text is None else text
    plugins = {each: digest for each in filter(file_of, strategies) if (digest := source_digest(each))}
    record = ExperimentRecord(design.source, text, flags, list(names.values()), runs, defaults, plugins)
    return Plan(
        folder, record, names, notes, {run: error for run, error in damaged.items() if run in names.values()}
    )


def plan_again(folder: ExperimentFolder, flags: Axes) -> Plan:
    """The experiment as its file now stands, with the flags that it was started with."""
    record = read_record(folder)
    assert record
    source = record.source if record.source in SHIPPED else moved(record.source, folder)
    text = None if source in SHIPPED or Path(source).is_file() else record.text
    paces = {key: values for key, values in flags.items() if key in OPERATIONAL}
    plan = plan_experiment(folder.workspace, source, record.flags | paces, folder.name, text, again=True)
    for key, (value,) in flags.items():
        if any(make_settings(cell.values | {key: value}) != cell.settings for cell in plan.names):
            raise WorkbenchError(
                f"`resume` can't change {key}, since the results of {folder.name} depend on it.",
                f"Start afresh with `workbench run {source}` and another --name.",
            )
    return plan


@dataclass(frozen=True)
class _Stored:
    effective_settings: dict[str, Any]
    hashes: dict[str, str]  # of the files that it read
    version: str | None  # of its plugin
    templates: dict[str, str]
    folder: RunFolder
    files: dict[str, StoredFile]
    digest: Callable[[str, str], str | None]
    learning: dict[str, Any] | None  # as `all_but_recall` gives it
    lent: bool  # its memories are those of a run that differs only in recall

    def changes(self, cell: Cell, source: str | None) -> dict[str, tuple[Any, Any]]:
        now: dict[str, Any] = {**effective_settings(cell.settings), "reexam of": source}
        if self.lent and source is None:
            del now["reexam of"]
        if public := CATALOGUE.get(now["dataset"]):  # a journal has the path where a file has the name
            now["dataset"] = str(public.path(self.folder.workspace.data).resolve())
        if set(now["graders"]) <= set(self.effective_settings["graders"]):  # `regrade` may have added some
            del now["graders"]
        # A prompt that isn't set has no key.
        prompts = dict.fromkeys(key for key in (*now, *self.effective_settings) if key.startswith(PROMPTS))
        now, before = prompts | now, prompts | self.effective_settings
        changes = {key: (was, now[key]) for key, was in before.items() if now.get(key, was) != was}
        return {key: change for key, change in changes.items() if not self._is_copy(key, now[key])}

    def _is_copy(self, key: str, path: Any) -> bool:
        file = self.files.get(key)
        return bool(file and is_path(key, path) and file.is_at(path, self.folder, self.digest))


_Lookup = Callable[[str], _Stored | None]


def _stored(
    workspace: Workspace,
    strategies: Collection[str],
    digest: Callable[[str, str], str | None],
    damaged: Collection[str],
    name: str,
    *,
    follow: bool = True,
) -> _Stored | None:
    """None unless it could be a cell's run. So no plugin is imported but the experiment's `strategies`."""
    if name in damaged or not (run := RunFolder(workspace.runs / name)).journal.is_file():
        return None
    with read_journal(run.journal) as journal:
        strategy, version = plugin_of(journal)
        if strategy not in (*BUILT_IN, *strategies):
            alike = (each for each in strategies if is_same_class(strategy, each))
            copies = [each for each in alike if version and plugin_with(version, each)]
            strategy = copies[0] if copies else moved_plugin(strategy, run)
            if strategy not in strategies:
                return None
        try:
            settings = make_settings(journal.meta.settings | {"strategy": strategy})
        except WorkbenchError:  # its plugin has other options
            return None
        values = effective_settings(settings) | {"reexam of": journal.meta.reexam_of}
        hashes = _hashes(journal.meta.dataset["sha256"], journal.meta.exam, journal.meta.sheet_file)
        learning, lent = all_but_recall(settings), False
        if learning:
            del learning["dataset"], learning["graders"]  # a move or a regrade may have changed one run's
            if follow and (source := journal.meta.reexam_of) and journal.meta.stored_by == strategy:
                lender = _stored(workspace, strategies, digest, damaged, source, follow=False)
                lent = lender is None or lender.learning == learning
        templates, files = journal.meta.templates, stored_files(journal)
        return _Stored(values, hashes, version, templates, run, files, digest, learning, lent)


def _match(
    cells: Sequence[Cell],
    folder: ExperimentFolder,
    earlier: Sequence[str],
    stored: _Lookup,
    errors: ValidationErrors,
) -> dict[Cell, str]:
    """Name each cell. One that has a run already keeps it, even if a new axis would name it otherwise."""
    names: dict[Cell, str] = {}

    def source_of(cell: Cell) -> str | None:
        return names[cell.source] if cell.source else None

    def fresh(cell: Cell) -> str:
        return made_unique(name_for(cell, source_of(cell) or folder.name), cell, names.values())

    for group in ([c for c in cells if not c.source], [c for c in cells if c.source]):
        for cell in group:
            for name in (fresh(cell), *earlier):
                run = None if name in names.values() else stored(name)
                if run and not run.changes(cell, source_of(cell)):
                    names[cell] = name
                    break
        for cell in (cell for cell in group if cell not in names):
            name = names[cell] = fresh(cell)
            if run := stored(name):
                changes = run.changes(cell, source_of(cell)).items()
                described = "; ".join(
                    f"{key} ({json.dumps(masked(key, a))} → {json.dumps(b)})" for key, (a, b) in changes
                )
                _refuse_change(errors, name, described)
    return {cell: names[cell] for cell in cells}


def _refuse_change(errors: ValidationErrors, run: str, change: str) -> None:
    errors.add(
        run,
        f"The run exists, and this has changed since: {change}.",
        "Undo the change and give the same flags as before, or start afresh with another --name.",
    )


def _check_run_data(
    workspace: Workspace, names: Mapping[Cell, str], stored: _Lookup, errors: ValidationErrors
) -> None:
    """All that creating a run would refuse, short of a missing model."""
    data_cache = RunDataCache(workspace)
    for cell, name in names.items():
        if run := stored(name):
            for strategy, version in strategy_version(cell.settings).items():
                if run.version not in (None, version):
                    _refuse_change(errors, name, f"the code or prompts of the {strategy}")
            for prompt, file in cell.settings.prompts.items():
                with suppress(WorkbenchError):  # it has its own copy of a file that is gone
                    if read_templates({prompt: file})[prompt] != run.templates[prompt]:
                        _refuse_change(errors, name, f"the contents of the {prompt} prompt")
            with suppress(WorkbenchError):
                run_data, _ = data_cache.of(cell.settings)
                now = _hashes(run_data.dataset.sha256, run_data.question_set.origin, run_data.sheet_file)
                for what in (
                    what for what in now.keys() & run.hashes.keys() if now[what] != run.hashes[what]
                ):
                    _refuse_change(errors, name, f"the contents of the {what}")
            continue
        with errors.at(name):
            workspace.new_run(name)
            for spec in cell.requirements.chat_models:
                parse_spec(spec, cell.settings.chat)
        with errors.at(name):
            inherited = cell.source.settings.prompts if cell.source else {}
            read_templates(dict(cell.settings.prompts.items() - inherited.items()))
            data_cache.of(cell.settings)


def _hashes(dataset: str, exam: Mapping[str, Any], sheets: Mapping[str, Any] | None) -> dict[str, str]:
    files = {"exam": exam, "errata": exam.get("errata"), "sheets": sheets}
    return {"dataset": dataset} | {what: f["sha256"] for what, f in files.items() if f and "sha256" in f}


def _notes(names: Mapping[Cell, str], written: Sequence[Cell], earlier: Sequence[str]) -> Iterator[str]:
    if len(written) > len(names):
        merged = (cell.idle.items() for cell in written if cell not in names)
        keys: defaultdict[str, dict[str, None]] = defaultdict(dict)
        for key, reason in chain.from_iterable(merged):
            keys[reason][key] = None
        reasons = (f" {listed(list(own))} can't act where {reason}." for reason, own in keys.items())
        runs = counted(len(names), "run")
        yield f"The {len(written)} cells make {runs}, as some are the same run.{''.join(reasons)}"
    firsts: dict[str, Cell] = {}
    repeats = [
        name
        for cell, name in names.items()
        if firsts.setdefault(cell.identity(but="seed"), cell) is not cell and not is_sampled(cell.settings)
    ]
    if repeats:
        yield (
            f"Nothing is sampled in {', '.join(repeats)}, so another seed only repeats the first. "
            "An [[exclude]] would save the time."
        )
    groups = Counter(cell.turns for cell in names if cell.turns)
    if alone := [name for cell, name in names.items() if groups.get(cell.turns) == 1]:
        yield f"No other run has the exam and seed of {listed(alone, 'or')}, so it can't stop early."
    if dropped := [name for name in earlier if name not in names.values()]:
        yield f"No longer in the experiment, and kept but not reported: {', '.join(dropped)}."
