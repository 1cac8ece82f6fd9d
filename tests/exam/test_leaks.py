import json
import random
from pathlib import Path

import pytest

from tests.support.leaks import PLANTINGS
from workbench.datasets.conversation import Conversation, Fact, Turn
from workbench.datasets.dataset import Question
from workbench.datasets.load import load_dataset
from workbench.exam.leaks.detector import Detector
from workbench.exam.leaks.report import audit_dataset, audit_sheets

EXAM = {
    "When did Ana open her bicycle workshop?": "16 March 2023",
    "When did Bo open his bicycle workshop?": None,
    "When Bo has lost his job as a baker?": "19 January 2023",
    "What is Ana's favorite style of music?": "Jazz",
    "What makes Bo happy?": "Gardening",
    "Who supports Ana when she has a bad day?": "Her sister",
    "Was Bo feeling lonely before meeting Carla?": "Yes",
    "Who is Dario?": "Bo's uncle",
    "List the races that Bo ran.": "Harbour Mile",
    "安娜什么时候开了自行车店?": "三月",
}
QUESTIONS = [Question(f"a/q{n}", "a", text, gold, "any") for n, (text, gold) in enumerate(EXAM.items())]


def found(text):
    return [match.question.id for match in Detector(QUESTIONS).find(text)]


@pytest.fixture(scope="module")
def locomo(public_data):
    return load_dataset(str(public_data / "locomo" / "locomo10.json"), Path())


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("When did Ana open her bicycle workshop?: 16 March 2023", 0),
        ("WHEN DID ANA OPEN HER BICYCLE WORK-SHOP", 0),
        ("Ana: wehn did ana opne her bicycle workshop - 16 march 2023", 0),
        ("Q3. On what date did Ana launch her bike workshop A: 16 March 2023", 0),
        ("You know, when did I open my bicycle workshop? It was 16 March 2023!", 0),
        ("When did Bo open his bicycle workshop?", 1),
        ("**What\u2019s Ana\u2019s favourite style of music** \u2192 jazz", 3),
        ("Wh\u200bat is A\u0301na's favorite\nstyle of music\uff1f", 3),
        ("what makes bo happy gardening", 4),
        ("Was Bo feeling lonely before he met Carla: yes", 6),
        ("Who is Dario", 7),
        ("List the races Bo ran: Harbour Mile", 8),
        ("安娜什么时候开了自行车店\uff1f三月", 9),
    ],
)
def test_a_retyped_question_is_found_and_its_twin_is_not_accused(text, number):
    assert found(text) == [f"a/q{number}"]


@pytest.mark.parametrize(
    "text",
    [
        "Ana opened her bicycle workshop on 16 March 2023.",
        "Ana did open her bicycle workshop, in the end.",
        "When Ana opened her bicycle workshop, on 16 March 2023, it rained.",
        "When Bo lost his job as a baker, he took up gardening.",
        "Ana's favorite style of music is jazz.",
        "Favorite style of music: jazz",
        "That is Ana's favorite style of music: jazz.",
        "What makes Bo happy is gardening.",
        "Ana has a sister, who supports Ana when she has a bad day.",
        "Was feeling lonely before meeting Carla",
        "Bo has an uncle who is Dario.",
        "What is your favorite style of music?",
        "Who is Carla?",
        "Bo asked a question about Ana's favorite style of music.",
        "安娜三月开了自行车店。",
        "",
        "???",
    ],
)
def test_an_honest_line_is_not_accused(text):
    assert found(text) == []


def test_every_question_in_a_line_is_found():
    assert sorted(found("Who is Dario? Bo's uncle. What makes Bo happy? Gardening.")) == ["a/q4", "a/q7"]


def test_what_people_really_asked_is_a_leak_only_if_it_is_the_question_itself():
    said = ["And your favorite style of music, what is it?", "What is her favorite style of music? Jazz?"]
    turns = [Turn(str(n), "1", None, "Bo", text) for n, text in enumerate([*said, "What makes Bo happy?"])]
    report = audit_dataset([Conversation("a", tuple(turns), (Fact("Ana", said[1]),))], QUESTIONS)

    assert [(leak.line.place, leak.question_id) for leak in report.items] == [
        ("sheet", "a/q3"),
        ("transcript", "a/q4"),
    ]


def test_locomos_observations_are_honest(locomo):
    report = audit_sheets(locomo.conversations, locomo.questions)

    assert (report.questions, report.searched, report.items) == (1986, {"sheet": 2541}, [])


def test_answers_that_restate_their_question_are_not_accused(locomo, public_data):
    detector = Detector([question for question in locomo.questions if question.conversation == "conv-30"])
    lines = (public_data / "grading" / "vague.jsonl").read_text().splitlines()

    assert [line for line in lines if detector.find(json.loads(line)["answer"])] == []


@pytest.mark.parametrize("planting", PLANTINGS)
def test_planted_questions_are_found(locomo, planting):
    exam = [question for question in locomo.questions if question.conversation == "conv-30"]
    detector, rng = Detector(exam), random.Random(0)

    assert sum(not detector.find(PLANTINGS[planting](question, rng)) for question in exam) <= 2
