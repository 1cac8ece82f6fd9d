from datetime import date, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lifecycle.english.calendar import WEEKDAYS
from lifecycle.english.dates import find_dates
from lifecycle.english.numbers import find_quantities, in_digits


def periods(text):
    return [str(mention.period) for mention in find_dates(in_digits(text), default_year=2024)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("the twenty-first of March", "2024-03-21"),
        ("Sept. 3rd, 2021", "2021-09-03"),
        ("2021-09-03T10:00", "2021-09-03"),
        ("9/3/2021", "2021-09-03"),
        ("13/3/2021", "2021-03-13"),
        ("3.9.2021", "2021-09-03"),
        ("February 2024", "2024-02-01 to 2024-02-29"),
        ("2021", "2021-01-01 to 2021-12-31"),
        ("the winter of 2021", "2021-12-01 to 2022-02-28"),
        ("mid-March", "2024-03-11 to 2024-03-20"),
        ("the end of March", "2024-03-21 to 2024-03-31"),
        ("9-10 March", "2024-03-09 to 2024-03-10"),
        ("between 28 February and 2 March", "2024-02-28 to 2024-03-02"),
        ("the second Tuesday in March", "2024-03-12"),
        ("the first weekend of March", "2024-03-02 to 2024-03-03"),
        ("the last week of March", "2024-03-25 to 2024-03-31"),
        ("the week of 13 March", "2024-03-11 to 2024-03-17"),
        ("the week before 13 March", "2024-03-04 to 2024-03-12"),
        ("the week after 13 March", "2024-03-14 to 2024-03-24"),
        ("the weekend before Sunday, 10 March", "2024-03-02 to 2024-03-03"),
        ("two weekends before 11 March", "2024-03-02 to 2024-03-03"),
        ("three days after 27 February", "2024-03-01"),
        ("a few days before 13 March", "2024-03-06 to 2024-03-12"),
        ("last month (as of 13 January)", "2023-12-01 to 2023-12-31"),
        ("before 2021", "2020-12-31 or earlier"),
    ],
)
def test_a_date_is_the_days_it_covers(text, expected):
    assert periods(text) == [expected]


@pytest.mark.parametrize(
    "text", ["31 June 2023", "2023-13-01", "she may have", "a mayor's decision", "20234"]
)
def test_what_is_not_a_date_is_left_out(text):
    assert periods(text) == []


@given(st.dates(date(1950, 1, 1), date(2100, 1, 1)), st.sampled_from(WEEKDAYS), st.sampled_from([-1, 1]))
def test_a_weekday_next_to_a_date_is_the_one_found_by_counting(day, weekday, direction):
    neighbours = (day + timedelta(direction * n) for n in range(1, 8))
    expected = next(each for each in neighbours if WEEKDAYS[each.weekday()] == weekday)
    assert periods(f"the {weekday} {'before' if direction < 0 else 'after'} {day}") == [str(expected)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("zero", [(0, "")]),
        ("Forty-two hens", [(42, "hen")]),
        ("two thousand three hundred and five", [(2305, "")]),
        ("$1,250.50", [(1250.5, "")]),
        ("1.5 million", [(1_500_000, "")]),
        ("a dozen eggs", [(12, "egg")]),
        ("-4 degrees", [(-4, "degree")]),
        ("twice a week", [(2, "time"), (1, "week")]),
        ("a year and a half", [(1.5, "year")]),
        ("an hour and 30 minutes", [(90, "minute")]),
        ("3-5", [(3, ""), (5, "")]),
        ("someone often", []),
    ],
)
def test_numbers_are_read_in_any_form(text, expected):
    assert [(each.value, each.unit) for each in find_quantities(in_digits(text))] == expected
