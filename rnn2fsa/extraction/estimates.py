"""A share measured on a sample, and how little the sample says about it."""

import math
from dataclasses import dataclass

from rnn2fsa.arrays import Bools

_Z = 1.96  # for 95% confidence


@dataclass(frozen=True)
class Estimate:
    value: float
    words: int  # if they weigh unequally, the number of equal ones that would say as much

    @staticmethod
    def of(hits: Bools) -> "Estimate | None":
        return Estimate(float(hits.mean()), len(hits)) if len(hits) else None

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's score interval."""
        share, spread = min(max(self.value, 0), 1), _Z**2 / max(self.words, 1)
        middle, reach = share + spread / 2, math.sqrt(spread * share * (1 - share) + spread**2 / 4)
        return max((middle - reach) / (1 + spread), 0), min((middle + reach) / (1 + spread), 1)

    @property
    def brief(self) -> str:
        """In percent, with no more digits than the words support."""
        digits = self._digits
        step, percent = 10.0**-digits, 100 * self.value
        if 0 < percent < step / 2:
            return f"<{step:.{digits}f}%"
        if 100 - step / 2 <= percent < 100 - 1e-9:
            return f">{100 - step:.{digits}f}%"
        return f"{percent:.{digits}f}%"

    def __str__(self) -> str:
        scale, (low, high) = 10**self._digits, self.interval
        ends = math.floor(100 * scale * low + 1e-6), math.ceil(100 * scale * high - 1e-6)
        return f"{self.brief} ({'-'.join(f'{end / scale:.{self._digits}f}' for end in ends)})"

    @property
    def _digits(self) -> int:
        low, high = self.interval
        return sum(high - low < width and self.words >= 20 / width for width in (0.04, 0.002))
