"""The settings of an exam."""

from pydantic import Field

from lifecycle.settings import Settings
from strategies.settings import COMMON, ProtocolName


class Exam(Settings):
    source: str | None = Field(None, description="`hard`, or a file of questions. Unset: the dataset's own.")
    hard_questions: int = Field(76, ge=1, description="How many questions `hard` makes.")
    errata: str | None = Field(
        None, description="A file of corrections, for a second score beside the first."
    )
    protocol: ProtocolName = Field(
        COMMON, description="`groupmembench`: numbered passages, and replies that reason and end in `Final:`."
    )
    answer_tokens: int = Field(200, ge=8, description="The cap on an answer.")
    grade_tokens: int = Field(300, ge=16, description="The cap on a grader's reply.")
    pass_temperature: float = Field(
        0.7, ge=0, le=2, description="For grading passes after the first, which at 0 would only repeat it."
    )

    @property
    def reader_prompts(self) -> tuple[str, ...]:
        return ("reader", "reader_choice") if self.protocol == COMMON else ("reader_passages",)
