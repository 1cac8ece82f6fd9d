import re
from pathlib import Path

import pytest

from workbench.errors import WorkbenchError
from workbench.experiment.design import SHIPPED
from workbench.experiment.plan import as_flags, plan_experiment
from workbench.workspace import Workspace


@pytest.fixture
def plan(bench, experiment):
    def of(text, flags=None, strategies=(), **options):
        workspace = Workspace(bench.home)
        given = as_flags(workspace, flags or {}, strategies)
        return plan_experiment(workspace, str(experiment(text, **options)), given)

    return of


def runs(plan):
    return {name.removeprefix("study-"): cell.settings for cell, name in plan.names.items()}


@pytest.mark.parametrize(
    "text",
    [
        'strategy = ["raw", "bm25"]\nretrieval.budget = [2, 4]',
        'strategies = ["raw", "bm25"]\ntop-k = [2, 4]',
        '[matrix]\nStrategies = ["raw", "bm25"]\n"retrieval.budget" = [2, 4]',
        '[matrix]\nstrategy = ["raw", "bm25"]\n[matrix.retrieval]\nbudget = [2, 4]',
        'strategy = ["raw", "bm25"]\nbudgets = [2, 4]',
        'budget = [2, 4]\n[[run]]\nstrategy = "raw"\n[[run]]\nstrategy = "bm25"',
    ],
)
def test_the_obvious_spellings_mean_the_same(plan, text):
    found = {name: (run.strategy, run.retrieval.budget) for name, run in runs(plan(text)).items()}
    assert found == {f"{s}-budget{k}": (s, k) for s in ("raw", "bm25") for k in (2, 4)}


def test_a_setting_that_takes_a_list_needs_a_list_of_lists_to_be_an_axis(plan):
    (one,) = runs(plan('strategy = "raw"\ngraders = ["rules", "ollama:other"]')).values()
    assert one.graders == ("rules", "ollama:other")
    two = runs(plan('strategy = "raw"\ngraders = [["rules"], ["ollama:other"]]'))
    assert [run.graders for run in two.values()] == [("rules",), ("ollama:other",)]


def test_cells_that_are_the_same_run_are_merged(plan):
    text = """strategies = ["no-memory", "ce-only"]
        feeds = ["facts", "dialogue"]
        pipelines = ["poison", "clean"]
        doses = [0.5, 1]"""
    found = runs(plan(text))
    ends = ("poison-dose0.5", "poison-dose1", "clean")
    assert list(found) == [
        "no-memory",
        *(f"ce-only-{f}-{end}" for f in ("facts", "dialogue") for end in ends),
    ]
    assert found["no-memory"].pipeline == "clean"


def test_cells_are_added_and_left_out(plan):
    text = """strategy = ["raw", "ce-only"]
        seed = [0, 1]
        [[exclude]]
        feed = "transcript"
        seed = 1
        [[include]]
        strategy = "oracle"
        [[include]]
        strategy = "bm25"
        seed = 7"""
    assert list(runs(plan(text))) == [
        *("raw-seed0", "ce-only-seed0", "ce-only-seed1", "oracle-seed0", "oracle-seed1", "bm25-seed7")
    ]


def test_flags_override_every_block(plan):
    text = """strategy = ["raw", "bm25"]
        max_questions = [1, 3]
        [[include]]
        strategy = ["bm25", "oracle"]
        answer_tokens = 50
        max_questions = 3"""
    found = runs(plan(text, {"max_questions": 2}, ["bm25"]))
    assert {name: run.max_questions for name, run in found.items()} == {"bm25": 2, "bm25-answer_tokens50": 2}


def test_names_stay_apart_and_valid_whatever_the_values(plan):
    models = ["ollama:a/x", "ollama:b/x", "ollama:X", "ollama:../..", "ollama:" + "é" * 200]
    names = list(plan(f'strategy = "raw"\nmodel = {models}', without=["model"]).names.values())
    assert len({name.casefold() for name in names}) == len(models)
    assert all(re.fullmatch(r"\w[\w.+-]+\w", name) and len(name.encode()) <= 120 for name in names)


def test_paths_start_from_the_file(plan, bench, monkeypatch):
    monkeypatch.chdir(bench.home)
    (bench.home / "tiny.json").write_text("not this one")
    (run,) = runs(plan('strategy = "raw"\nexam = "tiny.json"')).values()
    assert run.dataset == run.exam.source == str(bench.home / "studies" / "tiny.json")


def test_runs_of_one_model_are_done_together_and_a_reexam_after_its_source(plan):
    text = """strategy = ["raw", "bm25"]
        model = ["ollama:a", "ollama:b"]
        [[reexam]]
        of = { strategy = "raw", model = "ollama:b" }
        model = "ollama:a"
        graders = "rules" """
    made = plan(text, without=["model"])
    order = [made.names[cell].removeprefix("study-") for cell in made.in_order()]
    assert order == ["raw-a", "bm25-a", "raw-b", "bm25-b", "raw-b-reexam-graders-rules-reader-a"]


def test_every_mistake_is_reported_at_once(bench, experiment):
    path = experiment('strategy = ["raw", "rwa"]\nsede = 1\nbudget = [0, 4]\n[[include]]\nfeed = "fact"')
    result = bench("run", path)
    assert result.code == 2
    for part in (str(path), "4 mistakes", "did you mean raw", "Did you mean seed?", "retrieval.budget"):
        assert part in result.err
    assert "[[include]] 1: The setting `feed`" in result.err
    assert not (bench.home / "runs").exists()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("strategy = raw", "not valid TOML"),
        ("seed = 1", "names no strategy"),
        ("strategy = []", "is empty"),
        ('strategy = "raw"\nstrategies = ["bm25"]', "set twice"),
        ('strategy = "raw"\ndose = [0.1, 1]', 'Add pipeline = "poison"'),
        ('strategy = "raw"\nconversations = ["two"]', "no conversation 'two'"),
        ('strategy = "raw"\nreader = "gpt"', "Did you mean ollama:gpt?"),
        ('strategy = "raw"\ngrader = "rule"', "no grader called"),
        ('strategy = "raw"\npipeline = "poison"\npoison_file = "gone.json"', "studies/gone.json"),
        ('strategy = "raw"\nname = "../out"', "can't be the name"),
        ('strategy = "raw"\ninclude = ["bm25"]', "not a table"),
        ('strategy = "raw"\n[[exclude]]\nstrategy = "bm25"', "No cell has"),
        ('strategy = "raw"\n[[exclude]]\nstrategy = "raw"', "leaves out every cell"),
        ('strategy = "raw"\n[[reexam]]\nfeed = "facts"', "feed shapes what is stored"),
        (f'strategy = "raw"\nseed = {[*range(40)]}\nbudget = {[*range(1, 41)]}', "1,600 cells"),
    ],
)
def test_a_mistake_is_refused_with_its_fix(plan, text, expected):
    with pytest.raises(WorkbenchError) as raised:
        plan(text)
    assert expected in str(raised.value)


@pytest.mark.parametrize("name", SHIPPED)
def test_a_shipped_experiment_can_be_copied_and_has_as_many_runs_as_its_page_says(bench, name):
    copy = bench.home / "mine.toml"
    copy.write_text(bench("experiments", name).out)
    workspace = Workspace(bench.home)
    made = plan_experiment(
        workspace, str(copy), as_flags(workspace, {"dataset": "sample", "model": "ollama:mine"})
    )
    assert {model for cell in made.names for model in cell.requirements.chat_models} == {"ollama:mine"}
    assert (
        f"| `{name}` | {len(made.names)} |" in (Path(__file__).parents[2] / "docs/experiments.md").read_text()
    )
    assert name in [each["name"] for each in bench("experiments", "--json").json["shipped"]]


def test_the_example_in_the_manual_has_the_runs_that_it_names(bench):
    page = (Path(__file__).parents[2] / "docs/experiments.md").read_text()
    (bench.home / "example.toml").write_text(re.search(r"```toml\n(.*?)```", page, re.DOTALL)[1])
    names = plan_experiment(Workspace(bench.home), str(bench.home / "example.toml"), {}).names.values()
    assert f"The example makes {len(names)} runs" in " ".join(page.split())
    assert set(re.findall(r"`(budgets-.*?)`", page)) <= set(names)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"[{'.'.join('a' * 3000)}]\nb = 1", "nests tables"),
        (f"seed = {'9' * 5000}", "not valid TOML"),
        ("name = 2026-12-26", "Its name is not text"),
        (f"seed = {list(range(1000))}\n" + '[[include]]\nstrategy = "bm25"\n' * 100, "101,000 cells"),
        (f"seed = {list(range(40))}\n[[reexam]]\nretrieval.budget = {list(range(1, 41))}", "1,640 cells"),
    ],
    ids=lambda value: value[:20],
)
def test_an_outsized_or_odd_file_is_refused_in_words(bench, text, cause):
    (plan := bench.home / "plan.toml").write_text(f'dataset = "sample"\nstrategy = "raw"\n{text}')
    refused = bench("run", plan)
    assert (refused.code, cause in refused.err) == (2, True)


def test_cells_that_differ_in_a_setting_that_cannot_act_are_merged_with_the_reason(plan):
    found = plan('strategy = ["hybrid", "ce-only"]\nlifecycle.archive = [true, false]')
    assert list(runs(found)) == ["hybrid", "ce-only-archive", "ce-only-no-archive"]
    assert found.notes == [
        "The 4 cells make 3 runs, as some are the same run. "
        "lifecycle.archive can't act where no memory is ever rated on the transcript feed."
    ]
    again = plan('strategy = "hybrid"\n[[reexam]]\nretrieval.wilson_weight = 0.3')
    assert list(runs(again)) == ["hybrid"]
    assert "retrieval.wilson_weight can't act where" in again.notes[0]


def test_an_idle_value_is_kept_where_the_default_would_act(plan):
    text = 'strategy = "bm25"\nstale_days = 1\nstart_score = 0.15\nstale_below = [0.1, 0.3]'
    assert [run.lifecycle.stale_below for run in runs(plan(text)).values()] == [0.1, 0.3]
