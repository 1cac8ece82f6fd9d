from datetime import datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from workbench.datasets.dates import implied_order, read_time

SPELLINGS = [
    ("%d/%m/%Y %H:%M", "dmy"),
    ("%d.%m.%Y, %H:%M:%S", "dmy"),
    ("%H:%M %d-%m-%Y", "dmy"),
    ("%d/%m/%y %H:%M", "dmy"),
    ("%a %m/%d/%Y %I:%M %p", "mdy"),
    ("%m-%d-%y %I:%M:%S %p UTC", "mdy"),
    ("%Y/%m/%d (%a) %H:%M", None),
    ("%Y.%m.%d %H:%M -0500", None),
    ("%d-%b-%y %H:%M", None),
    ("%d %b %Y %H:%M %p", None),
    ("%Y-%m-%d (%A) %H:%M", None),
    ("%I:%M %p on %d %B, %Y", None),
    ("%B %d, %Y at %I:%M%p", None),
    ("%a, %d %b %Y %H:%M:%S +0200", None),
    ("%a %b %d %H:%M:%S %Y", None),
    ("%a %b %d %H:%M:%S CET %Y", None),
]


@given(st.datetimes(datetime(1970, 1, 1), datetime(2060, 1, 1)), st.sampled_from(SPELLINGS))
@settings(deadline=None, derandomize=True, max_examples=300)
def test_a_spelling_is_read_rightly_and_without_its_order_rightly_or_not_at_all(moment, spelling):
    moment, (pattern, order) = moment.replace(second=0, microsecond=0), spelling
    text = moment.strftime(pattern)
    assert read_time(text, order) == moment
    try:
        assert read_time(text, implied_order({"time": text})) == moment
    except ValueError as error:
        assert order
        assert "--set date_order=" in str(error)


@pytest.mark.parametrize(
    ("times", "order"),
    [
        (["03/04/2024", "13/04/2024 10:00"], "dmy"),
        (["03/04/2024", "4/13/24"], "mdy"),
        (["03/04/2024", "13/04/24"], None),
        (["03/04/2024", "2024-04-13", "2024/04/13 10:30:15"], None),
        (["13/04/2024", "04/13/2024"], None),
    ],
)
def test_other_dates_settle_the_order_unless_they_disagree(times, order):
    assert implied_order([{"time": time, "text": "On 25/12/2024."} for time in times]) == order


@pytest.mark.parametrize(
    "text", ["March 2024", "3 March", "3 March 24", "3 March 18:30 -0400", "45385", "18.30 April 03, 2024"]
)
def test_a_gap_is_never_filled(text):
    with pytest.raises(ValueError, match="write it like 2025-12-31"):
        read_time(text, "dmy")


def test_a_date_that_contradicts_the_setting_is_not_turned_round():
    with pytest.raises(ValueError, match="not a date in the order mdy"):
        read_time("13/04/2024", "mdy")
