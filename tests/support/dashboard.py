"""The dashboard as its user meets it: keys go in, and the screen's text comes out."""

import asyncio
import time
from contextlib import asynccontextmanager
from dataclasses import dataclass

from textual.pilot import Pilot

from workbench.tui.app import Dashboard
from workbench.workspace import Workspace

SMALL, LARGE = (80, 24), (200, 50)
_PATIENCE_SECONDS = 120


def _awaits_a_message(node):
    queue = node._message_queue
    return queue.empty() and bool(queue.ready_event._waiters)


@dataclass
class User:
    app: Dashboard
    pilot: Pilot

    @property
    def screen(self):
        return "\n".join(strip.text.rstrip() for strip in self.app.screen._compositor.render_strips())

    def row(self, text):
        """The first line that holds `text`."""
        return next(line for line in self.screen.splitlines() if text in line)

    async def press(self, *keys):
        """Each key meets a screen that has finished reading."""
        for key in keys:
            self.app.simulate_key(key)
            await self.settle()

    async def type(self, text):
        self.app.focused.insert_text_at_cursor(text)
        await self.settle()

    async def fill(self, **texts):
        """The New run form's fields, by name."""
        for name, text in texts.items():
            next(field for field in self.app.screen.query("Field") if field.name == name).input.value = text
        await self.settle()

    async def settle(self):
        await self.until(self._is_at_rest)

    def _is_at_rest(self):
        """Reading, handling and drawing each set off the next, so all must be over at the same moment.

        The pilot's `pause` only guesses that, from how little CPU time the process gets.
        """
        screen = self.app.screen
        return (
            all(each.is_finished or each.group == "shell" for each in self.app.workers)
            and all(map(_awaits_a_message, (self.app, *screen.walk_children(with_self=True))))
            and not (screen._callbacks or screen._dirty_widgets)
            and not (screen._layout_required or screen._repaint_required)
        )

    async def see(self, *texts):
        """And what follows from it is drawn before the next key."""
        await self.until(lambda: self._is_at_rest() and all(text in self.screen for text in texts))

    async def until(self, condition):
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while not condition():
            assert time.monotonic() < deadline, self.screen
            await asyncio.sleep(0.02)


@asynccontextmanager
async def dashboard(home, size=SMALL, *, notifications=False):
    app = Dashboard(Workspace(home))
    app.NOTIFICATION_TIMEOUT = _PATIENCE_SECONDS  # or a slow test would miss one
    async with app.run_test(size=size, notifications=notifications) as pilot:
        user = User(app, pilot)
        await user.settle()
        yield user
