import threading

from tests.support.waiting import until
from workbench.models.limiter import CallLimiter


def test_a_slot_goes_to_the_highest_priority_and_then_to_the_first():
    limiter, served, threads = CallLimiter(slots=1), [], []

    def call(name, priority):
        with limiter.slot(priority):
            served.append(name)

    with limiter.slot():
        for name, priority in (("short", 1), ("long", 9), ("also short", 1)):
            threads.append(threading.Thread(target=call, args=(name, priority)))
            threads[-1].start()
            until(lambda: len(limiter._queue) == len(threads))
    for thread in threads:
        thread.join()
    assert served == ["long", "short", "also short"]
