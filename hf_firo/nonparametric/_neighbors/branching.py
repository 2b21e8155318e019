"""Branch and bound over the neighbourhoods that outvote a k-NN's prediction.

The prediction changes once some `targets`, rows of other labels that win the vote even if all the other
seats go to the predicted label, are among the k nearest. That holds when at most k - len(targets) `rivals`
are nearer than they are. A branch fixes some targets, and some rivals as inside or outside the k nearest.
Only the outside rivals constrain it, so it is convex, and the step into it is a lower bound.
With k = 1 this visits the Voronoi cells of other labels in the order of their bounds, which is RBA-Exact.
"""

import heapq
import itertools
import time
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from .._validation import Floats, Indices, Mask
from .voronoi import Voronoi

_BOUNDING_RIVALS = 16


class Branch(NamedTuple):
    bound: float
    # Positions in the list of candidates, falling, so that each set comes up once and its hardest member first.
    ranks: tuple[int, ...] = ()
    inside: tuple[int, ...] = ()
    outside: tuple[int, ...] = ()


class NeighborBranching:
    def __init__(self, voronoi: Voronoi, labels: Indices, label: int, n_neighbors: int) -> None:
        self._voronoi, self._labels, self._label, self._k = voronoi, labels, label, n_neighbors
        self._own = np.flatnonzero(labels == label)
        others = np.flatnonzero(labels != label)
        self._fewest_targets = self._fewest_votes()
        steps = voronoi.bisector_distances(others, self._nearest(self._own, voronoi.squares))
        # To be among the k nearest, a target also has to get past all but k - 1 rows of any label.
        all_steps = np.hstack([steps, voronoi.bisector_distances(others, self._nearest(others, voronoi.squares))])
        bounds = np.maximum(
            _hardest_unexcused(steps, n_neighbors - self._fewest_targets),
            _hardest_unexcused(all_steps, n_neighbors - 1),
        )
        by_bound = np.argsort(bounds, kind="stable")
        self._candidates, self._bounds = others[by_bound], bounds[by_bound]
        enough = len(others) >= self._fewest_targets
        self.root_bound = float(self._bounds[self._fewest_targets - 1]) if enough else np.inf

    def _fewest_votes(self) -> int:
        # A tied vote goes to the lower label.
        return (self._k + 1) // 2 if np.any(self._labels < self._label) else self._k // 2 + 1

    def _nearest(self, rows: Indices, distances: Floats) -> Indices:
        return rows[np.argsort(distances[rows])[: _BOUNDING_RIVALS + self._k]]

    def run(
        self,
        cutoff: Callable[[], float],
        offer: Callable[[Indices, Indices, float], None],
        deadline: float,
        *,
        win_ties: bool,
    ) -> float:
        """Offer each winning region that is nearer than `cutoff()`. Return a bound on the regions not looked at."""
        queue: list[tuple[float, int, Branch, Iterator[Branch]]] = []
        serial = itertools.count()

        def postpone(siblings: Iterator[Branch]) -> None:
            if (first := next(siblings, None)) is not None and first.bound < cutoff():
                heapq.heappush(queue, (first.bound, next(serial), first, siblings))

        postpone(Branch(self._bounds[rank], (rank,)) for rank in range(self._fewest_targets - 1, len(self._bounds)))
        while queue and queue[0][0] < cutoff():
            _, _, first, siblings = heapq.heappop(queue)
            branch: Branch | None = first
            # The best bound first tightens the lower bound; diving from there finds points early.
            while branch is not None and branch.bound < cutoff():
                postpone(siblings)
                if time.monotonic() > deadline:
                    return min(branch.bound, queue[0][0] if queue else np.inf)
                siblings = self._expand(branch, cutoff(), offer, win_ties)
                branch = next(siblings, None)
        return cutoff()

    def _expand(
        self, branch: Branch, cutoff: float, offer: Callable[[Indices, Indices, float], None], win_ties: bool
    ) -> Iterator[Branch]:
        """Solve a branch and return its children, by rising bound."""
        targets = self._candidates[list(branch.ranks)]
        wins = self._wins(targets)
        free_seats = self._k - (len(targets) if wins else max(self._fewest_targets, len(targets) + 1))
        free_seats -= len(branch.inside)
        if free_seats < 0:
            return iter(())
        rivals = _without(self._rivals(targets) if wins else self._own, branch.inside)
        undecided = _without(rivals, branch.outside) if free_seats else rivals[:0]
        outside = np.array(branch.outside, dtype=np.intp) if len(undecided) else rivals
        step = self._voronoi.step_into(targets, outside, cutoff=cutoff, win_ties=win_ties)
        if step is None:
            return iter(())
        branch = branch._replace(bound=max(branch.bound, self._voronoi.size(step)))

        distances = self._voronoi.squared_distances(step)
        crowded = np.count_nonzero(distances[undecided] < distances[targets].max()) > free_seats
        if len(undecided) and (wins or crowded):
            rival = int(undecided[distances[undecided].argmin()])
            return iter(
                (branch._replace(inside=(*branch.inside, rival)), branch._replace(outside=(*branch.outside, rival)))
            )
        if not wins:
            return self._with_another_target(branch, distances, free_seats, cutoff)
        offer(targets, rivals, self._voronoi.size(step))
        return iter(())

    def _wins(self, targets: Indices) -> bool:
        votes = np.bincount(self._labels[targets], minlength=self._label + 1)
        votes[self._label] = self._k - len(targets)
        return bool(votes.argmax() != self._label)

    def _rivals(self, targets: Indices) -> Indices:
        """The rows that could spoil the vote by coming nearer than the targets."""
        if len(targets) == self._k:
            return self._own
        target_labels = self._labels[targets]
        if np.all(target_labels == target_labels[0]):
            return np.flatnonzero(self._labels != target_labels[0])
        return np.delete(np.arange(len(self._labels)), targets)

    def _with_another_target(
        self, branch: Branch, distances: Floats, free_seats: int, cutoff: float
    ) -> Iterator[Branch]:
        """`distances` are those from the branch's own solution, around which the telling rivals lie."""
        first = max(self._fewest_targets - len(branch.ranks) - 1, 0)
        candidates = self._candidates[first : branch.ranks[-1]]
        steps = self._voronoi.bisector_distances(
            candidates, self._nearest(_without(self._own, branch.inside), distances)
        )
        bounds = _hardest_unexcused(steps, free_seats)
        promising = np.argsort(bounds, kind="stable")[: np.count_nonzero(bounds < cutoff)]
        return (
            branch._replace(bound=max(branch.bound, bound), ranks=(*branch.ranks, first + int(position)))
            for position, bound in zip(promising, bounds[promising], strict=True)
        )


class QuotaBranching(NeighborBranching):
    """For two classes and a cut-off, where the other class wins with `quota` votes."""

    def __init__(self, voronoi: Voronoi, labels: Indices, label: int, n_neighbors: int, quota: int) -> None:
        self._quota = quota
        super().__init__(voronoi, labels, label, n_neighbors)

    def _fewest_votes(self) -> int:
        return self._quota

    def _wins(self, targets: Indices) -> bool:
        return len(targets) >= self._quota


class _SeatBranching(NeighborBranching):
    """For goals in which it matters who holds each seat, and which need a row of the label 1 among the k nearest.

    A branch fixes the hardest such row, and then puts rows of any label inside or outside, the nearest first.
    """

    def _welcome(self, members: Indices) -> Mask | None:
        """The rows with which the members could still win. None if they cannot."""
        raise NotImplementedError

    def _expand(
        self, branch: Branch, cutoff: float, offer: Callable[[Indices, Indices, float], None], win_ties: bool
    ) -> Iterator[Branch]:
        members = np.array([self._candidates[branch.ranks[0]], *branch.inside])
        if (welcome := self._welcome(members)) is None:
            return iter(())
        undecided = welcome & (len(members) < self._k)
        undecided[[*branch.outside, *self._candidates[branch.ranks[0] :]]] = False
        outside = ~undecided
        outside[members] = undecided[members] = False
        step = self._voronoi.step_into(members, np.flatnonzero(outside), cutoff=cutoff, win_ties=win_ties)
        if step is None or undecided.sum() < self._k - len(members):
            return iter(())
        if len(members) == self._k:
            offer(members, np.flatnonzero(outside), self._voronoi.size(step))
            return iter(())
        branch = branch._replace(bound=max(branch.bound, self._voronoi.size(step)))
        row = int(np.where(undecided, self._voronoi.squared_distances(step), np.inf).argmin())
        return iter((branch._replace(inside=(*branch.inside, row)), branch._replace(outside=(*branch.outside, row))))


class PluralityBranching(_SeatBranching):
    """For one given class of three or more, which may win with less than half of the votes."""

    def __init__(self, voronoi: Voronoi, labels: Indices, target: int, n_neighbors: int) -> None:
        self._classes, self._target = labels, target
        self._n_classes = max(int(labels.max()), target) + 1
        super().__init__(voronoi, (labels == target).astype(int), 0, n_neighbors)

    def _fewest_votes(self) -> int:
        return -(-self._k // self._n_classes)

    def _can_win(self, votes: Indices) -> bool:
        """Whether the class wins if it gets all the seats that are left."""
        return bool(
            (votes + (self._k - votes.sum()) * (np.arange(len(votes)) == self._target)).argmax() == self._target
        )

    def _welcome(self, members: Indices) -> Mask | None:
        votes = np.bincount(self._classes[members], minlength=self._n_classes)
        if not self._can_win(votes):
            return None
        return np.array([self._can_win(votes + vote) for vote in np.eye(len(votes), dtype=int)])[self._classes]


class MeanBranching(_SeatBranching):
    """For a regressor: the mean of the neighbours' `values` is to be at least `level`."""

    def __init__(self, voronoi: Voronoi, values: Floats, level: float, n_neighbors: int) -> None:
        self._values, self._level = values, level
        # The most that 0, 1, ... further rows can add.
        self._most = np.append(0.0, np.sort(values)[::-1][:n_neighbors].cumsum())
        super().__init__(voronoi, (values >= level).astype(int), 0, n_neighbors)

    def _fewest_votes(self) -> int:
        return 1

    def _welcome(self, members: Indices) -> Mask | None:
        total, n_seats = self._values[members].sum(), self._k - len(members)
        if (total + self._most[n_seats]) / self._k < self._level:
            return None
        return (total + self._values + self._most[max(n_seats - 1, 0)]) / self._k >= self._level


def _hardest_unexcused(steps: Floats, n_excused: int) -> Floats:
    """For each candidate, the longest step that it needs when its `n_excused` hardest rivals may stay nearer."""
    if n_excused >= steps.shape[1]:
        return np.zeros(len(steps))
    return np.sort(steps, axis=1)[:, -1 - n_excused]


def _without(rows: Indices, excluded: tuple[int, ...]) -> Indices:
    for row in excluded:
        rows = rows[rows != row]
    return rows
