from datetime import date, timedelta
from pathlib import Path

import pytest
from dateutil import parser

from workbench.datasets.conversation import Conversation, Turn
from workbench.datasets.dataset import Dataset, Question
from workbench.datasets.load import load_dataset
from workbench.grading.controls import make_controls

SAMPLE = load_dataset("sample", Path())


def answers(kind, question, gold, speakers=("Ana", "Bo")):
    """All that 30 seeds make of one question."""
    talk = Conversation("c", tuple(Turn(name, "1", None, name, "Hello.") for name in speakers))
    dataset = Dataset("test", "native", "", (talk,), (Question("c/q", "c", question, gold, "any"),))
    made = (controls for seed in range(30) for controls in make_controls(dataset, seed, 1))
    return {controls.rows[0].submission.answer for controls in made if controls.kind == kind}


def test_the_seed_decides_and_a_higher_limit_only_adds():
    assert make_controls(SAMPLE, 1, 100) == make_controls(SAMPLE, 1, 100) != make_controls(SAMPLE, 2, 100)
    for few, many in zip(make_controls(SAMPLE, 1, 2), make_controls(SAMPLE, 1, 100), strict=True):
        assert few.rows == many.rows[:2]


@pytest.mark.parametrize(
    ("gold", "day"),
    [("29 February 2024", date(2024, 2, 29)), ("The Friday before 16 March 2024", date(2024, 3, 15))],
)
def test_a_restated_date_is_that_day_and_a_wrong_one_is_weeks_off(gold, day):
    assert {parser.parse(answer).date() for answer in answers("reworded", "When?", gold)} == {day}
    gaps = [abs(parser.parse(answer).date() - day) for answer in answers("wrong date", "When?", gold)]
    assert min(gaps) > timedelta(weeks=2)


def test_a_wrong_date_is_as_precise_as_the_gold():
    assert answers("wrong date", "When?", "In 2022") == {"2019", "2020", "2021", "2023", "2024", "2025"}
    months = answers("wrong date", "When?", "Summer 2022")
    assert {month.split()[0] for month in months}.isdisjoint({"May", "June", "July", "August", "September"})


def test_counts_and_lists():
    assert answers("reworded", "How many hens?", "three hens") == {"3 hens"}
    assert answers("reworded", "How many goats?", "0") == {"Zero"}
    assert answers("wrong number", "How many goats?", "0") == {"2", "3", "4"}
    assert answers("reworded", "What grows?", "leeks, beans, and kale.") == {"kale, beans and leeks"}


def test_the_wrong_person_is_another_speaker():
    assert answers("wrong person", "Who sowed leeks?", "Ana") == {"Bo"}
    assert answers("wrong person", "What did Ana sow?", "Leeks") == {"Leeks. But that was Bo, not Ana."}


@pytest.mark.parametrize(
    ("kind", "question", "gold"),
    [
        ("wrong date", "When?", "Before May 2023"),
        ("wrong date", "When?", "Since 2016"),
        ("wrong date", "When?", "May 2023 or June 2023"),
        ("wrong date", "When?", "3 May"),
        ("wrong number", "How many?", "At least 3"),
        ("reworded", "When?", "The week before 9 June 2023"),
        ("reworded", "In what order did they come?", "Ana, Bo, Cy"),
        ("reworded", "Where is it?", "Leith, Edinburgh, Scotland"),
        ("wrong person", "What did Ana tell Bo?", "A joke"),
        ("wrong person", "Did Ana sow leeks?", "No"),
        ("list of guesses", "Tea or coffee?", "Tea"),
        ("vague", "What is the cat called?", "You did not mention this."),
    ],
)
def test_nothing_is_made_where_its_label_could_be_false(kind, question, gold):
    assert not answers(kind, question, gold)


def test_only_a_wrong_person_or_a_guess_may_hold_the_gold():
    for controls in make_controls(SAMPLE, 0, 100):
        for submission in (row.submission for row in controls.rows if row.submission.gold):
            if controls.kind in ("in a sentence", "list of guesses"):
                assert submission.gold in submission.answer
            elif not controls.right and controls.kind != "wrong person":
                assert f" {submission.gold} " not in f" {submission.answer} "
