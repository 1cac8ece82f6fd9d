"""The `dialogue` feed: a character tells its facts, the assistant replies from memory, the character reacts,
and a sidecar rates what was recalled and writes what to keep. Four model calls a turn."""

from collections.abc import Iterable, Sequence

from strategies.base import Query
from strategies.dates import spoken_date
from workbench.datasets.conversation import Fact
from workbench.learning.facts import FactsFeed, latest
from workbench.learning.feed import Exchange, Experience, Scene
from workbench.learning.notes import write_notes
from workbench.learning.sidecar import review
from workbench.prompts import render, section
from workbench.prompts.memories import list_memories, on_date


class DialogueFeed(FactsFeed):
    roles = ("speaker", "assistant", "sidecar")
    prompts = ("speaker", "assistant", "reaction", "sidecar")

    def experience(self, position: int, scene: Scene) -> Experience:
        settings, facts = self.dialogue, self.turns[position]
        name, now = facts[0].about, latest(facts)

        def say(role: str, template: str, temperature: float, **fields: str) -> str:
            prompt = render(template, name=name, on_date=on_date(now), **fields)
            return scene.chat(role).text(prompt, settings.message_tokens, temperature)

        own_history = [exchange for exchange in scene.history if exchange.speaker == name]
        message = say(
            "speaker",
            "speaker",
            settings.speaker_temperature,
            history=_earlier(own_history, settings.speaker_history),
            facts=_dated(facts),
        )
        recalled = scene.recall(Query(message, name, now)).shown
        reply = say(
            "assistant",
            "assistant",
            settings.temperature,
            history=_earlier(scene.history, settings.assistant_history),
            memories=section("Your memories", list_memories(recalled, now, metadata=scene.show_metadata)),
            message=message,
        )
        sheet = _dated(self._sheet(name, len(self)))
        reaction = say("speaker", "reaction", settings.temperature, sheet=sheet, message=message, reply=reply)

        exchange = Exchange(name, message, reply, reaction)
        verdict = review(scene.chat("sidecar"), exchange, recalled, now, settings)
        notes, dropped = write_notes(
            verdict, exchange, facts, self._sheet(name, position), self.conversation.id
        )
        return Experience(now, notes, verdict.outcomes, exchange, [fact.text for fact in facts], dropped)

    def _sheet(self, name: str, turns: int) -> list[Fact]:
        """The person's facts in the first `turns` turns. No reaction can teach what --max-turns cut."""
        return [fact for turn in self.turns[:turns] for fact in turn if fact.about == name]


def _dated(facts: Iterable[Fact]) -> str:
    return "\n".join(f"- ({spoken_date(f.time)}) {f.text}" if f.time else f"- {f.text}" for f in facts)


def _earlier(history: Sequence[Exchange], count: int) -> str:
    recent = history[-count:] if count else []
    lines = (f"{e.speaker}: {e.message}\nAssistant: {e.reply}\n{e.speaker}: {e.reaction}" for e in recent)
    return section("Earlier", "\n".join(lines))
