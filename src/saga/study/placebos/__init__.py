"""Taking information out of windows, to show that a forecaster was using it."""

from typing import Literal

from pydantic import Field

from saga.config.section import Section


class Placebo(Section):
    shuffle: Literal["years", "people"] | None = None
    """At forecast time, shuffle each window's `years`, or swap windows between `people`."""
    years: int | None = Field(None, ge=1)
    """Show a network only this many of the window's last years."""
    hide_earnings: bool = False
    """Show a network none of the window's earnings."""

    @property
    def hides(self) -> bool:
        """Then the network is trained without what is hidden, too."""
        return bool(self.years) or self.hide_earnings
