"""What is known of the depth to which a network follows a pushdown automaton."""

from dataclasses import dataclass
from itertools import takewhile

FOLLOWED_SHARE = 0.75
LEVELS_NEEDED = 3


@dataclass(frozen=True)
class NestingLevel:
    """Short members of the rule that nest just this deep, and non-members one edit from them."""

    depth: int
    members: int
    accepted: int  # by the network
    near_misses: int
    rejected: int

    @property
    def followed(self) -> bool:
        """Whether the network agrees on three in four of each."""
        return (
            self.accepted >= FOLLOWED_SHARE * self.members
            and self.rejected >= FOLLOWED_SHARE * self.near_misses
        )


@dataclass(frozen=True)
class Nesting:
    levels: tuple[NestingLevel, ...]  # from the shallowest

    @property
    def depth(self) -> int:
        """The network follows the rule to this depth. Deeper, the rule is extrapolated."""
        followed = takewhile(lambda level: level.followed, self.levels)
        return max((level.depth for level in followed), default=0)
