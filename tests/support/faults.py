"""What a scripted server's `respond` can return instead of a reply's text."""

import json
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Said:
    """A well-formed reply that need not be a good one. `reason=None` leaves out the final frame."""

    text: str | None = ""
    thinking: str = ""
    reason: str | None = "stop"
    prompt_tokens: int | None = None


@dataclass(frozen=True)
class Raw:
    """Exactly this response. A body that isn't text is sent as JSON."""

    status: int
    body: object
    headers: dict = field(default_factory=dict)


@dataclass(frozen=True)
class Broken:
    """Some pieces of a response, and then the connection drops, or stays silent until the server stops."""

    pieces: tuple[str, ...] = ()
    hang: bool = False
    endless: str = ""  # sent instead, again and again


def frame(text, **more):
    return json.dumps({"message": {"role": "assistant", "content": text}, "done": False, **more}) + "\n"


# Either server
BLANK = Said(" \n")
PROSE = Said("Certainly! Here is what you asked for.")
CUT_OFF = Said("The answer is", reason="length")
ONLY_THINKING = Said("", thinking="Let me see.", reason="length")
SILENCE = Broken(hang=True)
DROPPED = Broken()
ENDLESS = Broken(endless=frame("la " * 100) * 200)
SERVER_ERROR = Raw(500, {"error": "something went wrong"})
BUSY = Raw(503, {"error": "server busy, please try again. maximum pending requests exceeded"})
BAD_GATEWAY = Raw(502, "<html><body><h1>502 Bad Gateway</h1></body></html>", {"Content-Type": "text/html"})

# Ollama
NOT_DONE = Said("la la la", reason=None)
OVERFLOW = Raw(400, {"error": "the input length exceeds the context length"})
THINK_REFUSED = Raw(400, {"error": '"scripted" does not support thinking'})
ERROR_FRAME = Raw(200, frame("The") + json.dumps({"error": "an error was encountered while running"}) + "\n")
ENDS_EARLY = Broken((frame("The"),))
STALLS = Broken((frame("The"),), hang=True)
TOOL_PARSE_ERROR = Raw(500, {"error": "error parsing tool call: invalid character ']'"})
OUT_OF_MEMORY = Raw(500, {"error": "model requires more system memory (13 GiB) than is available (8 GiB)"})
MODEL_GONE = Raw(404, {"error": "model 'scripted' not found"})

# OpenAI-compatible
NULL_CONTENT = Said(None, reason="length")
BAD_KEY = Raw(401, {"error": {"message": "Incorrect API key provided", "code": "invalid_api_key"}})
NO_QUOTA = Raw(429, {"error": {"message": "You exceeded your current quota", "type": "insufficient_quota"}})
CONTEXT_EXCEEDED = Raw(400, {"error": {"message": "too many tokens", "code": "context_length_exceeded"}})


def thinks(thinking, text, opening_tag=True):
    return Said(f"{'<think>' if opening_tag else ''}{thinking}</think>\n{text}")


def minimax_error(code, status=200):
    return Raw(status, {"choices": None, "base_resp": {"status_code": code, "status_msg": "scripted"}})


def rate_limited(retry_after, header="Retry-After"):
    return Raw(429, {"error": {"message": "Rate limit reached"}}, {header: str(retry_after)})


def unsupported(parameter):
    message = f"Unsupported parameter: '{parameter}' is not supported with this model."
    return Raw(400, {"error": {"message": message, "param": parameter}})
