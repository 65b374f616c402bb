"""A year's distribution: a mass at zero, and a mixture for the score of positive earnings."""

import math
from functools import cached_property

import torch
from torch import Tensor
from torch.nn import functional as F
from torch.special import ndtri

COMPONENTS = 4
OUTPUTS = 1 + 5 * COMPONENTS
ZERO = -100.0  # the score that stands for no earnings; real scores lie far above
MAX_SCORE = 12.0

_LEAST_SPREAD = 0.02  # surveys heap on round amounts, which would reward spikes
_MOST_SPREAD = 2.0
_EDGE = 1e-6
_ZERO_WEIGHT = 2.0  # being without earnings decides more than the likelihood credits it with


class Mixture:
    """Each component is a normal with its own spread on either side of the mode, so that the
    long lower tail of earnings does not drag the upper tail, and the mean, along with it.

    Parameters hold the components on their first axis.
    """

    def __init__(self, outputs: Tensor, anchor: Tensor) -> None:
        """`outputs` (..., OUTPUTS) of a head; `anchor` (...) the score of recent earnings."""
        outputs = outputs.movedim(-1, 0).contiguous().float()
        self.zero_logit = outputs[0] - 2
        self.logits, shift, pull, below, above = outputs[1:].split(COMPONENTS)
        # Components start out from narrow and tied to recent earnings, to wide and free of them.
        order = torch.linspace(0, 1, COMPONENTS, device=anchor.device).view(-1, *[1] * anchor.ndim)
        self.modes = torch.addcmul(0.3 * shift, 0.3 * pull + (1 - order**2), anchor)
        self.below, self.above = (
            _LEAST_SPREAD + _MOST_SPREAD * torch.sigmoid(side + (3 * order - 3))
            for side in (below, above)
        )

    def losses(self, score: Tensor) -> tuple[Tensor, Tensor]:
        """Negative log likelihood of being at zero or not, and of the score where it is not."""
        is_zero = score == ZERO
        zero = F.softplus(torch.where(is_zero, -self.zero_logit, self.zero_logit))
        gap = score.masked_fill(is_zero, 0) - self.modes
        distance = gap.relu() / self.above + (-gap).relu() / self.below
        density = self.logits.log_softmax(0) - (self.below + self.above).log() - distance**2 / 2
        return zero, (math.log(math.pi / 2) / 2 - density.logsumexp(0)) * ~is_zero

    def draw(self, choice: Tensor, level: Tensor) -> Tensor:
        """Scores, from a uniform `choice` of zero or a component and a uniform `level` in it.

        Zeros fall just below `ZERO`, and the nearer they came to having earnings, the higher.
        """
        p_zero = self.zero_logit.sigmoid()
        within = (choice - p_zero) / (1 - p_zero + _EDGE)
        component = (self.logits.softmax(0)[:-1].cumsum(0) < within).sum(0, keepdim=True)
        score = self.score(component[0] + 1, level)
        return torch.where(choice < p_zero, ZERO + choice / p_zero - 1, score)

    @cached_property
    def hazards(self) -> Tensor:
        """(COMPONENTS, ...) the chance of zero, and of each component but the last given that
        no earlier outcome came."""
        weights = self.logits.clamp(-30, 30).exp()
        rest, hazards = weights[-1], []
        for weight in weights[:-1].flip(0):
            hazards.append(weight / (rest := rest + weight))
        return torch.stack([self.zero_logit.sigmoid(), *hazards[::-1]])

    def outcome(self, choices: Tensor) -> Tensor:
        """0 for no earnings, or a component counted from 1, from a uniform for each hazard."""
        undecided, *later = torch.ge(choices, self.hazards, out=torch.empty_like(choices))
        outcome = undecided.clone()
        for passed in later:
            outcome += undecided.mul_(passed)
        return outcome.long()

    def component(self, outcome: Tensor) -> tuple[Tensor, ...]:
        """Its mode and its two spreads."""
        index = (outcome - 1).clamp_(min=0)[None]
        return tuple(x.gather(0, index)[0] for x in (self.modes, self.below, self.above))

    def score(self, outcome: Tensor, level: Tensor) -> Tensor:
        """At a uniform `level` within the outcome."""
        mode, below, above = self.component(outcome)
        mass = (below + above) * level
        side = torch.lerp(below, above, mass.sub_(below).sign().relu_())
        deviation = mass.div_(side).clamp_(_EDGE - 1, 1 - _EDGE).erfinv_()
        score = mode.addcmul_(side, deviation, value=math.sqrt(2))
        return score.clamp_(max=MAX_SCORE).masked_fill_(outcome == 0, ZERO)

    def quantiles(self, levels: Tensor) -> Tensor:
        """(..., M) scores at `levels` (..., M), which broadcast against the distributions."""
        parts = [x[..., None] for x in (self.logits.softmax(0), self.modes, self.below, self.above)]
        _, modes, below, above = parts
        steps = torch.linspace(-4.5, 4.5, 19, device=levels.device)
        points = modes + torch.where(steps < 0, below, above) * steps
        grid = points.movedim(0, -2).flatten(-2).sort().values
        return _invert(parts, self.zero_logit.sigmoid()[..., None], grid, levels)

    def pooled_quantiles(self, levels: Tensor) -> Tensor:
        """(N, M) scores at `levels` (N, M) of each person's (N, paths) distributions together."""
        earning = (-self.zero_logit).sigmoid().clamp_min(_EDGE)
        weights = self.logits.softmax(0) * (earning / earning.sum(1, keepdim=True))
        centre = (weights * self.modes).sum((0, 2))[:, None]
        variance = (self.modes - centre) ** 2 + (self.below**2 + self.above**2) / 2
        steps = torch.linspace(-2.6, 2.6, 32, device=levels.device).sinh()
        grid = centre + (weights * variance).sum((0, 2))[:, None].sqrt() * steps
        # The ends must enclose even a lone path that lies far from the others.
        grid[:, 0] = grid[:, 0].minimum((self.modes - 5 * self.below).amin((0, 2)))
        grid[:, -1] = grid[:, -1].maximum((self.modes + 5 * self.above).amax((0, 2)))
        parts = [
            x.mT.flatten(0, 1)[..., None] for x in (weights, self.modes, self.below, self.above)
        ]
        return _invert(parts, 1 - earning.mean(1, keepdim=True), grid, levels)


def joint_loss(mixtures: list[Mixture], score: Tensor) -> Tensor:
    """For each score, the mean loss of several forecasts of it."""
    losses = (mixture.losses(score) for mixture in mixtures)
    return torch.stack([_ZERO_WEIGHT * zero + positive for zero, positive in losses]).mean(0)


def _invert(parts: list[Tensor], p_zero: Tensor, grid: Tensor, levels: Tensor) -> Tensor:
    """Read the distribution function off `grid` (..., points), between whose points it must be
    nearly straight in probits. `parts` are weights, modes and spreads, (components, ..., 1)."""
    weights, modes, below, above = parts
    gap = (grid - modes).mul_(math.sqrt(0.5))
    side = torch.lerp(below, above, gap.sign().clamp_(min=0))
    mass = gap.div_(side).erf_().mul_(side).add_(below)
    shares = mass.mul_(weights / (below + above)).sum(0)
    probits = ndtri(shares.clamp(_EDGE, 1 - _EDGE)).cummax(-1).values

    wanted = ndtri(((levels - p_zero) / (1 - p_zero + _EDGE)).clamp(4 * _EDGE, 1 - 8 * _EDGE))
    left = (torch.searchsorted(probits, wanted) - 1).clamp(0, grid.shape[-1] - 2)
    slopes = grid.diff() / probits.diff().clamp_min(_EDGE)
    score = grid.gather(-1, left) + slopes.gather(-1, left) * (wanted - probits.gather(-1, left))
    return score.masked_fill(levels < p_zero, ZERO)
