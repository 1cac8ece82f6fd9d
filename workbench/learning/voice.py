"""A sheet's line as its owner might have said it, by rule. It is rough with long sentences."""

import re

from workbench.datasets.conversation import Fact

_VERBS = {"is": "am", "has": "have", "does": "do", "was": "was", "goes": "go", "isn't": "am not"}
_PRONOUNS = {"his": "my", "her": "my", "him": "me", "himself": "myself", "herself": "myself"}


def in_first_person(fact: Fact) -> str:
    name = re.escape(fact.about)
    if not re.match(rf"{name}\b(?! and\b)", fact.text):  # it is about someone else, or about several people
        return fact.text
    text = re.sub(rf"\b{name}['\u2019]s\b", "my", fact.text)
    subject = rf"(?:^{name}|\b(?:[Hh]e|[Ss]he)) ((?:\w+ly |also |never |often |still |no longer )?)([\w']+)"
    text = re.sub(subject, lambda match: f"I {match[1]}{_with_i(match[2])}", text)
    text = re.sub(r"\band (is|has)\b", lambda match: f"and {_VERBS[match[1]]}", text)
    text = re.sub(rf"\b({'|'.join(_PRONOUNS)})\b", lambda match: _PRONOUNS[match[1]], text)
    return text[0].upper() + text[1:]


def _with_i(verb: str) -> str:
    return _VERBS.get(verb) or re.sub(r"(?<=ss|sh|ch)es$|(?<!s)s$", "", re.sub(r"(?<=\w\w)ies$", "y", verb))
