"""What the benchmarks of whole runs share: a scratch workspace, a scripted server, and a meter."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

sys.path.insert(0, str(Path(__file__).parents[1]))

from tests.support.bench import MODEL, Bench, conversation
from tests.support.cast import Cast, role_of
from tests.support.servers import ScriptedOllama

__all__ = ["MODEL", "Bench", "Cast", "conversation", "measure", "role_of", "scratch_bench"]


@contextmanager
def scratch_bench(respond: Callable[[dict], object]) -> Iterator[Bench]:
    with (
        tempfile.TemporaryDirectory() as home,
        ScriptedOllama(respond) as server,
        mock.patch.dict(os.environ, OLLAMA_HOST=server.url, WORKBENCH_HOME=home),
    ):
        yield Bench(Path(home), server)


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    peak_bytes: int


def measure(*arguments: object, exit_status: int = 0) -> Cost:
    """What `workbench ARGUMENTS` takes in a process of its own. It must end with `exit_status`."""
    began = time.monotonic()
    command = [sys.executable, "-m", "workbench", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
        said = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) != exit_status:
        sys.exit(f"The run failed.\n{said}")
    unit = 1 if sys.platform == "darwin" else 1024
    return Cost(time.monotonic() - began, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * unit)
