"""The one error that users see."""


class WorkbenchError(Exception):
    """Something the user can put right. It is shown as its cause and its fix, without a traceback."""

    exit_status = 2

    def __init__(self, cause: str, fix: str) -> None:
        super().__init__(f"{cause} {fix}")
        self.cause = cause
        self.fix = fix


class RunStopped(WorkbenchError):
    """The input was fine, but the machine wouldn't let the run go on."""

    exit_status = 1
