"""Settings that the model back ends read."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from lifecycle.settings import Settings, comma_separated

ENDPOINTS = "chat.endpoints."  # begins the keys whose next part the user names
ROOM_TO_THINK = "chat.thinking_tokens"
_MOST_DOUBLINGS = 3


class Endpoint(Settings):
    """An OpenAI-compatible server under a name of the user's choice, used as `NAME:MODEL`."""

    url: str
    key_env: str | None = Field(None, description="The environment variable that holds the key.")
    azure_api_version: str | None = None


Hosts = Annotated[tuple[str, ...], BeforeValidator(comma_separated)]


class ChatOptions(Settings):
    context_tokens: int | None = Field(
        None, ge=256, description="One context size for the whole run. Unset: 16384, or the model's limit."
    )
    think: Literal["off", "low", "medium", "high"] = Field(
        "low", description="Thinking effort, for models that can think."
    )
    thinking_tokens: int = Field(
        2048, ge=0, description="Room for thinking, on top of each reply's cap. A cut-off doubles it."
    )
    first_token_seconds: float = Field(
        600, gt=0, description="Deadline for loading, queueing and the prompt."
    )
    idle_seconds: float = Field(120, gt=0, description="Deadline between two tokens.")
    total_seconds: float = Field(1200, gt=0, description="Deadline for a whole call.")
    attempts: int = Field(4, ge=1, description="Tries at a call before it is recorded as an error.")
    retry_seconds: float = Field(2, ge=0, description="The first wait for a server that fails; it doubles.")
    outage_minutes: float = Field(120, ge=0, description="How long to wait for a server that has gone away.")
    bfloat16: bool = Field(False, description="hf: models in bfloat16, which is faster on CPUs that have it.")
    allow_cloud: bool = Field(False, description="Allow an Ollama model that runs on a remote host.")
    hosts: Hosts = Field((), description="Ollama servers that share the calls. Unset: OLLAMA_HOST.")
    endpoints: dict[str, Endpoint] = Field({}, description="Named OpenAI-compatible servers.")

    def thinking_room(self, cut_offs: int) -> int:
        """The doubling ends, since a model may think for ever and every resume tries again."""
        return self.thinking_tokens << min(cut_offs, _MOST_DOUBLINGS)

    def shaping(self) -> dict[str, Any]:
        """Those that can change a reply, and so belong in its key in the cache."""
        return self.model_dump(include={"context_tokens", "think", "thinking_tokens", "bfloat16"})
