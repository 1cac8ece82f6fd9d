"""How the dashboard gets things done: it runs the command that a user would type, as a process apart."""

import asyncio
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence

from textual.app import App

from workbench.errors import WorkbenchError
from workbench.text import printable
from workbench.workspace import Workspace


class Shell:
    def __init__(self, app: App[None], workspace: Workspace) -> None:
        self._app, self.workspace = app, workspace
        self.jobs: list[str] = []  # what is going on in the background, in words
        self._home = [] if workspace.home == Workspace.locate().home else ["--home", str(workspace.home)]

    def spelt(self, words: Sequence[str]) -> str:
        """The command as it would be typed in this terminal."""
        return shlex.join(["workbench", *words, *self._home])

    def arguments(self, words: Sequence[str]) -> list[str]:
        return [sys.executable, "-P", "-m", "workbench", *words, "--home", str(self.workspace.home)]

    async def run(self, words: Sequence[str]) -> str:
        """Its output. It has its own session and writes to files, so it outlives the app and the terminal."""
        with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
            process = subprocess.Popen(
                self.arguments(words),
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=err,
                start_new_session=True,
            )
            while process.poll() is None:
                await asyncio.sleep(0.05)
            out.seek(0)
            err.seek(0)
            output, complaint = out.read().decode(errors="replace"), err.read().decode(errors="replace")
        # An incomplete run and a failed check end with status 1, but have a report to give.
        if process.returncode == 0 or (process.returncode == 1 and output):
            return output
        raise failure(words[0], process.returncode, complaint)

    def start(
        self,
        job: str,
        words: Sequence[str],
        done: Callable[[str], object],
        failed: Callable[[WorkbenchError], object] | None = None,
    ) -> None:
        """Run a command whichever screen the user goes on to."""

        async def work() -> None:
            try:
                output = await self.run(words)
            except WorkbenchError as error:
                (failed or self.complain)(error)
            else:
                done(output)
            finally:
                self.jobs.remove(job)

        self.jobs.append(job)
        self._app.run_worker(work(), group="shell")

    def say(self, message: str, title: str = "") -> None:
        self._app.notify(printable(message), title=title, markup=False)

    def complain(self, error: WorkbenchError) -> None:
        message = printable(f"{error.cause}\n{error.fix}")
        self._app.notify(message, severity="error", timeout=20, markup=False)


def flags(values: Mapping[str, str | None]) -> list[str]:
    return [word for name, value in values.items() if value for word in (f"--{name}", value)]


def failure(command: str, status: int | None, stderr: str) -> WorkbenchError:
    _, found, error = f"\n{stderr}".partition("\nError: ")
    cause, _, fix = error.strip().partition("\n")
    if found:
        return WorkbenchError(cause, fix)
    last = stderr.strip().rpartition("\n")[2]
    return WorkbenchError(f"`workbench {command}` ended with status {status}.", last)
