"""How a training stands, read from its folder."""

from statistics import fmean
from typing import Any

from workbench.training.folder import WriterFolder
from workbench.training.settings import Stage

_FIGURE = {Stage.SUPERVISED: "loss", Stage.REINFORCED: "reward"}


def summarise(folder: WriterFolder) -> dict[str, Any]:
    state, (status, reason) = folder.state(), folder.status()
    setup, stages = folder.trajectories().setup, {}
    for stage in Stage:
        records, figure = folder.steps(stage)[: state.steps(stage)], _FIGURE[stage]
        fifth = max(1, len(records) // 5)
        ends = {"first": records[:fifth], "last": records[-fifth:]}
        is_current = stage in state.exported and state.exported[stage] == state.steps(stage)
        stages[stage] = {
            "steps": state.steps(stage),
            "done": len(records),
            "saved": folder.checkpoints(stage).last_step(),
            "seconds": round(sum(record["seconds"] for record in records), 1),
            "without_update": sum(record.get("updates") == 0 for record in records),
            "figure": figure,
            **{end: fmean(each[figure] for each in some) if some else None for end, some in ends.items()},
            "model": f"hf:{folder.model(stage).resolve()}" if is_current else None,
        }
    return {
        "folder": str(folder.path.resolve()),
        "status": status,
        "reason": reason,
        "base": state.settings.base,
        "data": state.data,
        "segments": state.segments,
        "writing": setup.writing.model_dump(exclude_defaults=True),
        "embedder": setup.embedder,
        "stages": stages,
        "settings": state.settings.model_dump(mode="json"),
    }
