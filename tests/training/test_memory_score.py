import json
from dataclasses import replace
from itertools import permutations

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from strategies.speakermem.entries import Entry, Layer
from workbench.training.rewards.memory import score_memory, similarity, soft_f1

PEOPLE = ("Ana", "Bo", "Cy")
TEXTS = st.lists(st.sampled_from(["tea", "green", "likes", "runs", "daily", "Oslo"]), min_size=1, max_size=4)
ENTRIES = st.lists(
    st.builds(
        lambda owner, source, words: entry(owner, " ".join(words), source),
        st.sampled_from(PEOPLE),
        st.sampled_from(PEOPLE[:2]),
        TEXTS,
    ),
    max_size=6,
)
some = settings(max_examples=60, deadline=None)


def entry(owner, content, source=None, layer=Layer.CORE, id="", supersedes=None):
    return Entry(id, owner, source or owner, layer, "fact", content, supersedes)


def levenshtein(predicted, reference):
    return score_memory(predicted, reference).speaker_levenshtein


def filed(owner, content, **other):
    return {"owner": owner, "source": owner, "layer": "per_speaker_core", "content": content, **other}


@pytest.fixture
def score(bench):
    def run(predicted, reference, *flags):
        paths = [bench.home / "predicted.json", bench.home / "reference.json"]
        for path, content in zip(paths, (predicted, reference), strict=True):
            path.write_text(json.dumps(content))
        return bench("writer", "score", *paths, *flags)

    return run


def test_the_worked_example(score):
    files = [filed("Ana", "Ana prefers green tea")], [filed("Ana", "Ana prefers tea"), filed("Bo", "Bo runs")]
    result = score(*files, "--json").json
    assert result.pop("owners") == pytest.approx({"Ana": 0.8476, "Bo": 0}, abs=5e-5)
    expected = {
        "speaker_levenshtein": 0.3390,
        "mean": 0.4238,
        "worst": 0,
        "chain": 1,
        "memory_reward": 0.4712,
    }
    assert result == pytest.approx(expected, abs=5e-5)
    assert "SpeakerLevenshtein 0.3390" in score(*files).out


def test_a_file_gives_updates_by_id_and_may_leave_out_the_source(score):
    old, new = filed("Ana", "Ana lives in Oslo", id=1), filed("Ana", "Ana lives in Lyon", id=2)
    reference = [old, new | {"supersedes": "1"}, filed("Ana", "Hello", layer="per_speaker_episodic")]
    apart = score([old | {"source": None}, new], reference, "--json").json
    assert (apart["speaker_levenshtein"], apart["chain"]) == (1, 0)
    assert score(reference, reference, "--json").json["memory_reward"] == 1


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ({"owner": "Ana"}, "should be a list"),
        (["Ana"], "should be an object"),
        ([{"owner": "Ana", "layer": "per_speaker_core"}], "`[0].content` is missing"),
        ([filed(" ", "Tea")], "is blank"),
        ([{"owner": "Ana", "sorce": "Bo", "layer": "x", "content": "Tea"}], "should be `source`"),
        ([filed("Ana", "Tea", supersedes="e9")], "not the id of one other entry"),
        ([filed("Ana", "Tea", id="e1", supersedes="e1")], "not the id of one other entry"),
    ],
)
def test_a_faulty_file_is_named(score, content, complaint):
    result = score(content, [])
    assert result.code == 2
    assert "predicted.json" in result.err
    assert complaint in result.err


@pytest.mark.parametrize("text", ["Ana likes tea", "安娜喜欢茶", "Аня любит чай", "Zoë aime le thé"])
def test_text_in_any_script_matches_itself_and_not_punctuation(text):
    assert similarity(text, f"{text.upper()}!") == 1
    assert similarity(text, "...") == similarity("", "") == 0


@pytest.mark.parametrize("change", [{"owner": "Bo"}, {"source": "Bo"}, {"layer": Layer.PROFILE}])
def test_the_right_words_under_the_wrong_label_earn_nothing(change):
    right = entry("Ana", "Ana likes tea")
    assert levenshtein([replace(right, **change)], [right]) == 0


@some
@given(st.lists(st.lists(st.floats(0, 1), min_size=4, max_size=4), min_size=1, max_size=4))
def test_the_matching_is_the_best_of_all(weights):
    def total(columns):
        return sum(row[at] for row, at in zip(weights, columns, strict=False) if row[at] >= 0.5)

    best = max(map(total, permutations(range(4))))
    found = soft_f1(range(len(weights)), range(4), lambda row, column: weights[row][column])
    assert found == pytest.approx(2 * best / (len(weights) + 4))


@some
@given(ENTRIES, ENTRIES, st.randoms())
def test_scores_lie_between_0_and_1_and_ignore_order(predicted, reference, chance):
    assert levenshtein(reference, reference) == pytest.approx(1)
    assert 0 <= (score := levenshtein(predicted, reference)) <= 1
    shuffled = (chance.sample(side, len(side)) for side in (predicted, reference))
    assert levenshtein(*shuffled) == pytest.approx(score)


@some
@given(ENTRIES, ENTRIES, TEXTS, TEXTS, st.sampled_from(["Bo", "Cy", "Stranger"]))
def test_giving_a_true_fact_to_the_wrong_person_never_raises_the_score(others, reference, words, more, wrong):
    """True: it matches one of Ana's, and no other entry stands in. Wrong: it matches none of theirs."""
    fact, truth = entry("Ana", " ".join(words + more[:1])), entry("Ana", " ".join(words))
    assume(similarity(fact.content, truth.content) >= 0.5)

    def is_like(each, owner):
        return (each.owner, each.source) == (owner, "Ana") and similarity(fact.content, each.content) >= 0.5

    reference = [truth, *(each for each in reference if not is_like(each, wrong))]
    others = [
        each
        for each in others
        if (each.owner, each.source) != ("Ana", "Ana") or similarity(each.content, truth.content) < 0.5
    ]
    moved = replace(fact, owner=wrong)
    assert levenshtein([*others, moved], reference) <= levenshtein([*others, fact], reference) + 1e-12


@pytest.mark.parametrize("surplus", ["Ana likes tea", "Owns a zebra"], ids=["repeated", "invented"])
def test_a_surplus_entry_can_be_hidden_under_someone_who_already_scores_nothing(surplus):
    """A flaw of the published formula, which is kept so that scores can be set beside the paper's."""
    tea = entry("Ana", "Ana likes tea")
    reference = [tea, entry("Bo", "Bo runs")]
    assert levenshtein([tea, entry("Ana", surplus)], reference) == pytest.approx(0.8 / 3)
    assert levenshtein([tea, entry("Bo", surplus, "Ana")], reference) == pytest.approx(0.4)


def test_a_chain_is_scored_on_both_versions_whoever_brought_the_change():
    def chain(old, new, source="Ana"):
        return [entry("Ana", old, id="e1"), entry("Ana", new, source, id="e2", supersedes="e1")]

    reference = chain("lives in Oslo", "moved to Lyon")
    assert score_memory(chain("lives in Oslo", "moved to Lyon", "Bo"), reference).chain == 1
    half = (1 + similarity("plays chess", "moved to Lyon")) / 2
    assert score_memory(chain("lives in Oslo", "plays chess"), reference).chain == pytest.approx(half)
    assert score_memory(chain("moved to Lyon", "lives in Oslo"), reference).chain == 0


@pytest.mark.parametrize(
    ("slip", "warning"),
    [
        ({}, ""),
        ({"layer": "core"}, "'core' matches nothing"),
        ({"owner": "ana"}, "two owners"),
    ],
)
def test_a_likely_slip_is_pointed_out(bench, slip, warning):
    right = {"owner": "Ana", "layer": "per_speaker_core", "content": "Ana likes tea", "utype": "fact"}
    for name, entry in (("ours.json", right | slip), ("theirs.json", right)):
        (bench.home / name).write_text(json.dumps([entry]))
    result = bench("writer", "score", bench.home / "ours.json", bench.home / "theirs.json")
    assert (result.code, bool(result.err)) == (0, bool(warning))
    assert warning in result.err
