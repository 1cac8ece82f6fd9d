import pytest
from pydantic import BaseModel, Field, ValidationError

from workbench.errors import WorkbenchError
from workbench.files import describe_invalid, read_json, read_json_lines


@pytest.fixture
def path(tmp_path):
    return tmp_path / "mine.json"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("line_break", ["\n", "\r\n", "\r"])
def test_encodings_and_line_breaks(path, encoding, line_break):
    path.write_bytes(line_break.join(['"Zoë\u2028🙂"', "", "0", ""]).encode(encoding))
    assert read_json_lines(path) == [(1, "Zoë\u2028🙂"), (3, 0)]


def test_escapes_that_only_look_like_half_a_character(path):
    path.write_text(r'["\ud83d\ude42", "\\ud83d", NaN]')
    assert read_json(path) == ["🙂", r"\ud83d", None]


@pytest.mark.parametrize("read", [read_json, read_json_lines])
@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"\n\n[1 2]", "line 3, column 4: this is not valid JSON"),
        (b'\n\n"Zo\xc3\xab \xeb"', "line 3: this is not UTF-8"),
        (b'\n\n"a\\ud83d"', r"line 3, column 3: \ud83d is half of a character"),
        (b'\n\n"\\ude42\\ud83d"', r"line 3, column 2: \ude42 is half of a character"),
        (b'{"id": 7, "a": 1, "a": 2}', 'the key "a" stands twice in the object that begins with "id": 7'),
        pytest.param(b"[" * 100_000, "nested more than 100 deep", id="deep"),
    ],
)
def test_an_error_names_the_file_and_the_place(path, read, data, message):
    path.write_bytes(data)
    with pytest.raises(WorkbenchError) as raised:
        read(path)
    assert raised.value.cause.startswith(str(path))
    assert message in raised.value.cause


def test_a_missing_or_empty_file(path):
    with pytest.raises(WorkbenchError, match="can't be read"):
        read_json(path)
    path.touch()
    with pytest.raises(WorkbenchError, match="is empty"):
        read_json(path)


class Box(BaseModel, extra="forbid"):
    sizes: list[int]
    weight: float = Field(1, gt=0)


@pytest.mark.parametrize(
    ("value", "sentence"),
    [
        ({}, "`sizes` is missing."),
        ([], "The top level should be an object, not a list."),
        ({"sizes": [1, "a", None]}, '`sizes[1]` should be a whole number, not "a" (and 1 more problem).'),
        ({"sizes": [], "weight": 0}, "`weight` should be greater than 0, not 0."),
        ({"sizes": [], "wait": 0}, "`wait` is not a known key."),
    ],
)
def test_a_validation_error_becomes_one_sentence(value, sentence):
    with pytest.raises(ValidationError) as raised:
        Box.model_validate(value)
    assert describe_invalid(raised.value) == sentence
