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
            await self.pilot.press(key)
            await self.settle()

    async def type(self, text):
        self.app.focused.insert_text_at_cursor(text)
        await self.settle()

    async def settle(self):
        await self.pilot.pause()
        await self.until(lambda: all(each.is_finished or each.group == "shell" for each in self.app.workers))
        await self.pilot.pause()

    async def see(self, *texts):
        await self.until(lambda: all(text in self.screen for text in texts))

    async def until(self, condition):
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while not condition():
            assert time.monotonic() < deadline, self.screen
            await asyncio.sleep(0.02)


@asynccontextmanager
async def dashboard(home, size=SMALL, *, notifications=False):
    app = Dashboard(Workspace(home))
    async with app.run_test(size=size, notifications=notifications) as pilot:
        user = User(app, pilot)
        await user.until(lambda: "Workbench" in user.screen and "· reading" not in user.screen)
        await user.settle()
        yield user
