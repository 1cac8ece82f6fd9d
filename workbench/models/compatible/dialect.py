"""The parameters that one server accepts. They are learnt before a run and stay fixed during it."""

from dataclasses import dataclass, replace
from typing import Any, Self

from workbench.models.chat import Request
from workbench.models.rules import messages

NO_EFFORT = "none"
_OTHER_CAP = {"max_tokens": "max_completion_tokens", "max_completion_tokens": "max_tokens"}
_NEARLY_GREEDY = 0.01


@dataclass(frozen=True, slots=True)
class Dialect:
    cap: str
    reasoning_effort: str | None
    reasoning_split: bool
    lowest_temperature: float | None = 0.0  # None: no temperature is sent
    seed: bool = True
    response_format: bool = True

    def body(self, model: str, request: Request, thinking_tokens: int) -> dict[str, Any]:
        """Unset keys are left out, since some servers refuse them even as null."""
        body = {"model": model, "messages": messages(request), self.cap: request.max_tokens + thinking_tokens}
        if self.lowest_temperature is not None:
            body["temperature"] = max(request.temperature, self.lowest_temperature)
        if self.seed:
            body["seed"] = request.seed % 2**31
        if self.reasoning_effort:
            body["reasoning_effort"] = self.reasoning_effort
        if self.reasoning_split:
            body["reasoning_split"] = True
        if self.response_format and request.schema is not None:
            schema = {"name": "reply", "schema": request.schema}
            body["response_format"] = {"type": "json_schema", "json_schema": schema}
        return body

    def after(self, message: str) -> Self | None:
        """The dialect to try next, if `complaint` is about a parameter that can be changed."""
        message = message.lower()
        if self.reasoning_split and "reasoning_split" in message:
            return replace(self, reasoning_split=False)
        if self.lowest_temperature is not None and "temperature" in message:
            return replace(self, lowest_temperature=None if self.lowest_temperature else _NEARLY_GREEDY)
        if self.cap in message:
            return replace(self, cap=_OTHER_CAP[self.cap])
        if self.reasoning_effort and ("reasoning" in message or "think" in message):
            # A model that can't stop thinking would take more than the least effort by default.
            return replace(self, reasoning_effort="low" if self.reasoning_effort == NO_EFFORT else None)
        if self.seed and "seed" in message:
            return replace(self, seed=False)
        if self.response_format and ("response_format" in message or "schema" in message):
            return replace(self, response_format=False)
        return None
