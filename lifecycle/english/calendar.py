"""The English calendar, since the standard library's follows the locale."""

MONTH_NAMES = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)
WEEKDAY_NAMES = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
# In lower case, for text that has been folded.
MONTHS = tuple(map(str.lower, MONTH_NAMES))
WEEKDAYS = tuple(map(str.lower, WEEKDAY_NAMES))
