"""Small made-up files of SocialMemBench and EverMemBench, in each of their published layouts."""

import json
from pathlib import Path

import duckdb

from tests.support.groupmem import LABEL


def write_json(path, value) -> Path:
    """JSON Lines if the name says so, Parquet likewise, and otherwise one value."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".parquet":
        lines = write_json(path.with_name(".rows.jsonl"), value)
        duckdb.connect().read_json(str(lines)).write_parquet(str(path))
        lines.unlink()
    else:
        path.write_text(
            "".join(f"{json.dumps(row)}\n" for row in (value if path.suffix == ".jsonl" else [value]))
        )
    return path


def social_turns(network):
    said = (("Ana", "Bo can't eat nuts &amp; seeds"), ("Bo", "=True, sadly"), ("Cy", "Picnic on Sunday?"))
    return [
        {
            "network_id": network,
            "session_id": f"{network}_s{session}",
            "session_index": session,
            "session_topic": f"{LABEL} topic",
            "session_date": f"2025-04-{session:02}",
            "turn_id": f"{network}_s{session}_t{number}",
            "speaker_persona_id": f"{LABEL} persona",
            "speaker_display_name": speaker,
            "timestamp": f"2025-04-{session:02}T10:0{number}:00",
            "message": message,
            "reply_to_turn_id": f"{network}_s{session}_t0" if number == 1 else "",
        }
        for session in (10, 2)
        for number, (speaker, message) in enumerate(said)
    ]


def social_questions(network):
    """With real nested values, as in the source repository."""
    anchors = [{"session_index": 2, "turn_id": f"{network}_s2_t0", "relevance": f"{LABEL} relevance"}]
    shared = {"network_id": network, "answer": "Bo, says Ana.", "evidence_anchors": anchors}
    keys = (
        "qa_id",
        "query_type",
        "question",
        "answer_format",
        "options",
        "correct_option",
        "contamination_foil",
    )
    rows = (
        ("Q4_x", "Q4", "Who avoids nuts?", "multiple_choice", {"A": "Ana", "B": "Bo"}, "B", "Ana"),
        ("Q1_x", "Q1", "Who has to watch what they eat?", "long_form", None, None, None),
    )
    return [shared | dict(zip(keys, row, strict=True)) for row in rows]


def write_social(folder, layout="jsonl", networks=("grp_0a", "grp_0b")) -> Path:
    """`layout` is jsonl, parquet, or source."""
    if layout == "source":
        for network in networks:
            write_json(folder / "data" / "conversations" / f"{network}.json", _nested(network))
            write_json(folder / "data" / "qa" / f"{network}.jsonl", social_questions(network))
        return folder
    write_json(folder / f"conversations.{layout}", [row for each in networks for row in social_turns(each)])
    write_json(
        folder / f"qa.{layout}", [_released(row) for each in networks for row in social_questions(each)]
    )
    return folder


def _released(row):
    nested = {f"{key}_json": json.dumps(row.pop(key) or []) for key in ("options", "evidence_anchors")}
    return {key: value or "" for key, value in row.items()} | nested


def _nested(network):
    sessions = {}
    for row in social_turns(network):
        session = {key: row.pop(key) for key in ("network_id", "session_id", "session_index")}
        session |= {"topic": row.pop("session_topic"), "date": row.pop("session_date"), "turns": []}
        row |= {"reply_to_turn_id": row["reply_to_turn_id"] or None, "planted_challenges": [LABEL]}
        sessions.setdefault(session["session_id"], session)["turns"].append(row)
    return {"network_id": network, "sessions": list(sessions.values())}


def ever_days():
    def chat(date, count):
        return [
            {"speaker": "Wen Li", "time": f"{date} 09:3{n}:00", "dialogue": f"Item {n}.", "message_index": n}
            for n in range(1, count + 1)
        ]

    return [
        {
            "date": "2025-02-04",
            "dialogues": {"Group 2": chat("2025-02-04", 1), "Group 1": chat("2025-02-04", 1)},
        },
        {"date": "2025-02-03", "dialogues": {"Group 1": chat("2025-02-03", 6), "Group 2": None}},
    ]


def ever_questions(topic):
    cited = [{"date": "2025-02-03", "group": "Group 1", "message_index": "1, 4-6"}]
    options = {"A": "Monday", "B": "Friday", "C": "Never", "D": "Today"}
    return [
        {
            "id": f"F_SH_Top{topic}_001",
            "Q": "Which item is first?",
            "A": "Item 1",
            "R": cited,
            "options": None,
        },
        {"id": f"P_Style_Top{topic}_002", "Q": "When is the demo?", "A": "B", "R": [], "options": options},
    ]


def write_ever(folder, layout="jsonl", topics=("01", "02")) -> Path:
    """`layout` is jsonl, parquet, topics, or older."""
    if layout in ("jsonl", "parquet"):
        for name, rows in (("dialogues", lambda _: ever_days()), ("qars", ever_questions)):
            write_json(
                folder / f"{name}.{layout}", [{"topic_id": t} | row for t in topics for row in rows(t)]
            )
        write_json(folder / f"profiles.{layout}", [{"Name": "Wen Li", "Style": LABEL}])
    for topic in topics if layout == "topics" else ():
        write_json(folder / topic / "dialogue.json", ever_days())
        write_json(folder / topic / f"qa_{topic}.json", ever_questions(topic))
    for topic in topics if layout == "older" else ():
        days = {day["date"]: day["dialogues"] for day in ever_days()}
        for message in (each for groups in days.values() for chat in groups.values() for each in chat or ()):
            del message["message_index"]
        questions = [{key: row[key] for key in row if key != "R"} for row in ever_questions(topic)]
        write_json(folder / "dataset" / topic / "dialogue.json", {"dialogues": days})
        write_json(folder / "dataset" / topic / f"qa_{topic}.json", {"qars": questions})
    return folder
