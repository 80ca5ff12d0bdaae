"""Whether our way or the plain function is quicker, for calls that are alike. Both give the same."""

import math

# One slow run moves an estimate by no more than this, since other processes make runs slow and never quick.
_MOST_GROWTH = 1.5
_FIRST_PATIENCE, _PATIENCE_GROWTH = 8, 4


class Pace:
    """It takes the quicker way, and now and then tries the other, at a cost that shrinks towards nothing."""

    def __init__(self, trials: int, guess: float = math.inf) -> None:
        self._trials = trials  # Runs of ours that are still to come before the first comparison.
        self._ours, self._plain = guess, math.inf
        self.least_plain = 0.0  # What NumPy needs at the very least. Below that, there is no need to time it.
        self._plain_runs = 0
        self._spent, self._patience = 0.0, _FIRST_PATIENCE

    @property
    def is_won(self) -> bool:
        """Whether ours is known to be the quicker."""
        margin = 1 if self._plain_runs > 1 else 2
        return self._ours < self.least_plain or (self._plain_runs > 0 and self._ours * margin < self._plain)

    def prefers_ours(self) -> bool:
        if self._trials > 0 or self._ours < self.least_plain:
            return True
        if not self._plain_runs or (self._plain_runs == 1 and self._plain < 2 * self._ours):
            return False
        is_ahead = self._ours < self._plain
        if self._spent < self._patience * max(abs(self._ours - self._plain), self._plain / 4):
            return is_ahead
        self._spent, self._patience = 0.0, self._patience * _PATIENCE_GROWTH
        return not is_ahead

    def ours_took(self, seconds: float) -> None:
        self._ours = min(seconds, self._ours * _MOST_GROWTH)
        self._trials -= 1
        self._spent += seconds

    def plain_took(self, seconds: float) -> None:
        self._plain = min(seconds, self._plain * _MOST_GROWTH)
        self._plain_runs += 1
        self._spent += seconds
