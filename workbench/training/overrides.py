"""Training settings by dotted key, as `--set` gives them."""

from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError

from workbench.config.dotted import all_settings, did_you_mean, differences, flatten, nested
from workbench.errors import WorkbenchError
from workbench.files import describe_invalid
from workbench.models.options import ENDPOINTS
from workbench.training.folder import WriterFolder
from workbench.training.settings import Stage, TrainingSettings

_LIST_THEM = "`workbench writer settings` lists the settings."
# They set the hardware, the deadlines, or how long training goes on.
_ANY_TIME = (
    "device",
    "gradient_checkpointing",
    "max_tokens",
    "concurrency",
    "chat.",
    "supervised.checkpoint_steps",
    "reinforced.rollouts_at_once",
    "reinforced.steps",
)


def changed(settings: TrainingSettings, values: Mapping[str, Any]) -> TrainingSettings:
    known, given = [name for name, _ in all_settings(TrainingSettings)], flatten(values)
    for key in given:
        if key not in known and not key.startswith(ENDPOINTS):
            hint = did_you_mean(key, TrainingSettings)
            raise WorkbenchError(f"There is no training setting {key!r}.", hint + _LIST_THEM)
    try:
        return TrainingSettings.model_validate(nested(flatten(settings.model_dump()) | given))
    except ValidationError as error:
        raise WorkbenchError(f"The setting {describe_invalid(error)}", _LIST_THEM) from None


def changed_on_resume(folder: WriterFolder, values: Mapping[str, Any]) -> TrainingSettings:
    """Nothing that has shaped the weights so far may change."""
    old = folder.state().settings
    new, reinforced = changed(old, values), folder.checkpoints(Stage.REINFORCED).last_step()
    free = _ANY_TIME if reinforced else (*_ANY_TIME, "reinforced.", "exam.")
    if fixed := [key for key in differences(old.model_dump(), new.model_dump()) if not key.startswith(free)]:
        raise WorkbenchError(
            f"The setting {fixed[0]} can't change once its stage has begun.",
            "Start another training with `workbench writer train`.",
        )
    if new.reinforced.steps < reinforced:
        raise WorkbenchError(
            f"The reinforcement has already taken {reinforced} steps.",
            f"Set reinforced.steps to {reinforced} or more.",
        )
    return new
