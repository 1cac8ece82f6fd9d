"""The Wilson score interval. SciPy's takes only whole successes, and a memory's may be fractional."""

from math import sqrt

_Z = 1.959963984540054  # 95%


def wilson_interval(successes: float, trials: int) -> tuple[float, float]:
    rate = min(1.0, successes / trials)
    shrink = 1 + _Z**2 / trials
    centre = (rate + _Z**2 / (2 * trials)) / shrink
    spread = _Z * sqrt(rate * (1 - rate) / trials + _Z**2 / (4 * trials**2)) / shrink
    return (centre - spread if rate > 0 else 0.0), (centre + spread if rate < 1 else 1.0)
