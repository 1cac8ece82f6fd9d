"""Reading a reply to a multiple-choice question."""

import pytest

from workbench.grading.options import chosen, grade_option
from workbench.grading.verdict import Submission

PEOPLE = {"A": "Josh", "B": "Leon", "C": "Mei", "D": "Priya"}
THINGS = {"A": "Ana", "B": "Ana and Bo", "C": "A dog", "D": "Not mentioned", "E": "Plan B.", "F": "5"}


@pytest.mark.parametrize(
    ("reply", "letters"),
    [
        *((reply, "B") for reply in ("B", "b", "B.", "(B)", "**B**", "B)", "b) Leon", "B. Leon", "B: leon")),
        *((reply, "B") for reply in ("Leon", "leon.", "Leon (B)", "It was Leon.", "Option B", "Answer: b")),
        *((reply, "A") for reply in ("A", "a", "A.", "A. Josh", "A Josh", "Option A fits", "A is right")),
        ("The answer is A because he said so.", "A"),
        ("The correct answer is **B**.", "B"),
        ("A\n\nHe said so twice.", "A"),
        ("I think B", "B"),
        # The article, and letters that belong to names
        ("A friend of theirs", ""),
        ("A good guess is B.", "B"),
        ("It was a founder, Leon", "B"),
        ("B. He raised a Series A.", "B"),
        ("Vitamin C", ""),
        ("Washington, D.C.", ""),
        ("C++", ""),
        ("Leonard", ""),
        ("Leon's friend", ""),
        ("Josh's brother, Leon", "B"),
        ("It was Leon's idea.", "B"),
        *((reply, "B") for reply in ("\uff22", "\uff08\uff22\uff09", "Answer\uff1a\uff22\u3002")),
        # Reasons may name others
        ("B. Leon, because Josh said so.", "B"),
        ("B. Josh noted that he never came.", "B"),
        ("Leon, according to Josh", "B"),
        ("Leon. Josh noted it.", "B"),
        ("Josh only reported it. The answer is Leon.", "B"),
        ("A: no. C: no.\nFinal answer: B", "B"),
        ("Not A. B.", "B"),
        ("B, not C", "B"),
        ("B. A is wrong.", "B"),
        ("Leon, not Josh", "B"),
        ("The memories point to C, as Leon said.", "C"),
        ("The evidence supports B", "B"),
        ("_B_", "B"),
        ("A as Leon said", "A"),
        ("The answer is A based on the memories", "A"),
        ("B\n\nJosh, Mei and Priya all attended.", "B"),
        ("B\n\nExplanation: A is Josh, who only noted it. C and D attended.", "B"),
        ("Answer: B. Option A is tempting, but Josh only reports it.", "B"),
        ("A. Josh\nB. Leon\nC. Mei\n\nB", "B"),
        # A guess is what the reader is asked for
        ("The memories don't say, but the likeliest is B.", "B"),
        ("B, since I don't know whether she has approved", "B"),
        # More than one
        ("B\nC", "BC"),
        ("B\n\nC", "BC"),
        ("B\nOr maybe C.", "BC"),
        ("Answer: B. It could also be C.", "BC"),
        ("A or B", "AB"),
        ("B, C", "BC"),
        ("B/C", "BC"),
        ("A B C D", "ABCD"),
        ("B. Maybe C.", "BC"),
        ("B, though it could be C", "BC"),
        ("B and also C", "BC"),
        ("A. Josh\nB. Leon", "AB"),
        ("Leon or Josh", "AB"),
        ("Leon. Or Josh.", "AB"),
        ("B or Josh", "AB"),
        ("B. Josh", "AB"),
        ("Josh (B)", "AB"),
        # None
        ("", ""),
        ("E", ""),
        ("Not B", ""),
        ("It can't be B", ""),
        ("B is unlikely", ""),
        ("Anyone but Leon", ""),
        ("The answer is not B", ""),
        ("I don't know whether it was Leon.", ""),
    ],
)
def test_the_options_chosen(reply, letters):
    assert chosen(reply, PEOPLE) == list(letters)


@pytest.mark.parametrize(
    ("reply", "letters"),
    [
        ("Ana and Bo", "B"),
        ("It was Ana.", "A"),
        ("A dog", "C"),
        ("a dog.", "C"),
        ("A cat", ""),
        ("Not mentioned", "D"),
        ("D. Not mentioned anywhere", "D"),
        ("Plan B", "E"),
        ("5", "F"),
        ("5.5", ""),
        ("See memory [5]", ""),
    ],
)
def test_an_options_own_words_are_not_read_as_anything_else(reply, letters):
    assert chosen(reply, THINGS) == list(letters)


@pytest.mark.parametrize("gold", ["B. Leon", "B", "Leon"])
def test_only_the_right_option_alone_is_correct(gold):
    def verdict(answer):
        return grade_option(Submission("Who?", gold, answer, options=PEOPLE)).verdict

    assert [verdict(answer) for answer in ("B", "Leon")] == ["correct"] * 2
    assert [verdict(answer) for answer in ("A", "B. Josh", "A. Leon", "A or B", "Sam")] == ["wrong"] * 5


def test_of_two_options_with_one_text_either_is_right():
    options = {"A": "Bo", "B": "Bo", "C": "Ana"}
    grades = [
        grade_option(Submission("Who?", "B. Bo", answer, options=options)) for answer in ("A", "Bo", "C")
    ]
    assert [grade.verdict for grade in grades] == ["correct", "correct", "wrong"]


@pytest.mark.parametrize(("gold", "options"), [("Leon", {}), (None, PEOPLE)])
def test_other_questions_are_left_to_the_grader(gold, options):
    assert grade_option(Submission("Who?", gold, "Leon", options=options)) is None


@pytest.mark.parametrize(
    ("reply", "letters"),
    [
        ("No.", "B"),
        ("No, she left", "B"),
        ("Yes, no one objected", "A"),
        ("No idea", ""),
        ("There is no way to tell", ""),
    ],
)
def test_the_word_no_is_not_always_the_option(reply, letters):
    assert chosen(reply, {"A": "Yes", "B": "No"}) == list(letters)
