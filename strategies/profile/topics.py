"""The topics that a profile may have, each with sub-topics to suggest."""

import re

Topics = dict[str, list[str]]
_PRESETS = {
    "default": "basic_info; contact_info; education; demographics; work; interest; psychological; life_event",
    # Memobase tailored these to LoCoMo's conversations, so a score on LoCoMo with them is a tuned one.
    "locomo-tailored": """
        basic_info: gender, name, birth_date, location;
        personal_narrative: identity_journey, self_acceptance, emotional_states, life_milestones;
        life_circumstances: career, education, family_status, living_situation;
        personal_growth: hobbies, creative_pursuits, mental_health, self_care_activities;
        plans: career_goals, personal_aspirations, family_planning, life_goals
    """,
}


def read_topics(setting: str) -> Topics:
    """A preset's name, or topics written as the presets are."""
    if setting not in _PRESETS and not re.search("[:;]", setting):  # so that a misspelt preset is no topic
        raise ValueError(f"is {', '.join(_PRESETS)}, or topics written like `work: title, employer; health`")
    topics: Topics = {}
    for part in filter(str.strip, _PRESETS.get(setting, setting).split(";")):
        topic, _, subtopics = part.partition(":")
        topics.setdefault(label(topic), []).extend(filter(None, map(label, subtopics.split(","))))
    if not topics or "" in topics:
        raise ValueError("needs a name for each topic, as in `work: title, employer; health`")
    return topics


def label(name: str) -> str:
    """So that `Job Title` and `job_title` name one slot."""
    return "_".join(re.sub(r"[\s_:;,-]+", " ", name).casefold().split())
