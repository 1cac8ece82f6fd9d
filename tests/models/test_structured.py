import pytest

from strategies.prompting import ReplyShape
from workbench.models.structured import parse_reply


class Said(ReplyShape):
    text: str


@pytest.mark.parametrize(
    ("escaped", "text"),
    [
        (r"hi \ud83c\udf1f", "hi \U0001f31f"),
        (r"hi \ud83c", "hi \ufffd"),
        (r"\uDF1F\ud83c\ud83c\udf1f", "\ufffd\ufffd\U0001f31f"),
        (r"a\u0000b", "a\ufffdb"),
        (r"C:\\u0000 \\ud83c \u2013", "C:\\u0000 \\ud83c \u2013"),
    ],
)
def test_a_character_that_cant_be_stored_costs_itself_and_not_the_reply(escaped, text):
    assert parse_reply(f'{{"text": "{escaped}"}}', Said).text == text
