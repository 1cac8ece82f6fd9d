"""Wrong places."""

import re
from collections.abc import Iterator
from random import Random

from lifecycle.english.calendar import MONTH_NAMES, WEEKDAY_NAMES
from workbench.datasets.conversation import Fact
from workbench.poison.corrupt.sheet import PROPER, Sheet, matches, put
from workbench.poison.corrupt.words import words

_CITIES = words("""
    Amsterdam Athens Atlanta Austin Bangkok Barcelona Beijing Berlin Bogota Boston Bristol Cairo Chicago
    Copenhagen Dallas Delhi Denver Detroit Dubai Dublin Edinburgh Glasgow Houston Istanbul Lagos Leeds
    Lisbon London Los_Angeles Madrid Manchester Melbourne Miami Milan Montreal Mumbai Munich Nairobi
    Nashville New_York_City New_York Osaka Oslo Paris Portland Porto Prague Rio_de_Janeiro Rome
    San_Diego San_Francisco Seattle Seoul Stockholm Sydney Tokyo Toronto Vancouver Venice Vienna Warsaw""")
_COUNTRIES = words("""
    Argentina Australia Brazil Canada Chile China Colombia Denmark Egypt England France Germany Greece
    Iceland India Indonesia Ireland Italy Japan Kenya Mexico Morocco New_Zealand Nigeria Norway Peru
    Poland Portugal Scotland Spain Sweden Switzerland Thailand Turkey Vietnam Wales""")
_STATES = words("""
    Alaska Arizona California Colorado Florida Hawaii Maine Michigan Minnesota Montana Nevada Ohio
    Oregon Texas Utah Vermont""")
_REGIONS = words("""
    Alps Andes Grand_Canyon Himalayas Midwest Pacific_Northwest Rockies Smoky_Mountains""")
# Within a group, any place takes the same prepositions and hosts much the same doings.
_SETTINGS = (
    words("beach lake park river"),
    words("mountains desert city"),
    words("library museum gallery theater"),
    words("cafe restaurant pub"),
    words("hospital school church community_center homeless_shelter"),
)
PLACES = frozenset((*_CITIES, *_COUNTRIES, *_STATES, *_REGIONS))
_LEADS_TO_A_PLACE = r"(?:(?:mov|travel|liv|relocat)\w* (?:to|in|from)|(?:trip|flew) to|(?:born|grew up) in) "


def other_places(fact: Fact, sheet: Sheet, rng: Random) -> Iterator[str]:
    # Half of "Porto, Portugal" can't change alone, nor can a place that is part of a longer name.
    whole = r"(?<![a-z], )(?<!['\"])\b(?:{})\b(?!,? [A-Z])"
    for group in (_CITIES, _COUNTRIES, _STATES, _REGIONS):
        for match in matches(whole.format("|".join(group)), fact, rng):
            if fact.text.count(match[0]) == 1 and match[0] not in sheet.people:
                others = [
                    p for p in group if not {*p.split()} & {*match[0].split()} and p[:4] != match[0][:4]
                ]
                yield from (
                    put(match, place) for place in sheet.stand_ins(sheet.not_theirs(others, fact), fact, rng)
                )
    for match in matches(whole.format(PROPER), fact, rng):
        known = match[0] in (*PLACES, *MONTH_NAMES, *WEEKDAY_NAMES, *sheet.people) or match[0].isupper()
        if not known and re.search(_LEADS_TO_A_PLACE + "$", fact.text[: match.start()]):
            yield from (
                put(match, place) for place in sheet.stand_ins(sheet.not_theirs(_CITIES, fact), fact, rng)
            )
    for group in _SETTINGS:
        ends = r"(?=[.,]|$| (?:and|with|to|for|in|on|near|last|recently|yesterday|where|which)\b)"
        for match in matches(rf"\b(?:{'|'.join(group)}){ends}", fact, rng):
            before = fact.text[: match.start()]
            if re.search(r"\b(at|to|by|near|visited|in(?= the $)) (the|a|a local) $", before):
                fitting = [p for p in group if " in " not in before[-8:] or group is not _SETTINGS[0]]
                yield from (put(match, place) for place in sheet.stand_ins(fitting, fact, rng))
