"""Distance bounds that let k-means skip most exact distance computations.

They never change a result, and save work in two ways:

- Approximate distances come from one float32 matrix product. A row whose nearest centre is within
  rounding error of another is reported as ambiguous, and k-means then measures it exactly.
- Once the centres move slowly, only rows near a boundary can change cluster. They form a
  candidate set, and the other rows are skipped until the centres have moved too far.
"""

from dataclasses import dataclass

import numpy as np

from lsqrepro.numerics.arrays import Array, iter_chunks

_LOOKAHEAD_ITERATIONS = 4  # for which a new candidate set is meant to stay valid
_NESTING_FACTOR = 5  # ratio of a set's margin to that of the sets drawn from it
_MIN_CANDIDATES = 2_500  # a smaller set is not reduced further
_MAX_RELATIVE_MARGIN = 1 / 32  # of the data's diameter; a wider margin excludes too few rows
_MAX_RETAINED_FRACTION = 0.7  # above it, copying the candidates costs more than it saves
_SCALED_MAX = 2.0**50  # its square just fits in float32, leaving the most range for small values
_UNDERFLOW_ATOL = 1e-35


@dataclass(frozen=True)
class CandidateSet:
    """The rows near a boundary. Every other row was nearer its centre by at least `margin`."""

    indices: Array
    points: Array  # the candidates' columns of DistanceBounds.points
    centres: Array  # when the set was created
    margin: float

    def get_remaining_margin(self, centres: Array) -> float:
        return self.margin - _bound_margin_loss(self.centres, centres)


def _bound_margin_loss(old_centres: Array, new_centres: Array) -> float:
    """Sum the two largest shifts: one centre may leave a row while another approaches it."""
    shifts = new_centres - old_centres
    second, first = sorted(np.vecdot(shifts, shifts).tolist())[-2:]
    return first**0.5 + second**0.5


class DistanceBounds:
    """Find the rows that may change cluster, without computing exact distances."""

    def __init__(self, rows: Array, origin: Array, centres: Array, dtype: type) -> None:
        row_count, column_count = rows.shape
        self.scale = _SCALED_MAX / max(rows.max(), -rows.min(), np.abs(centres).max(), 1e-100)
        self.points: Array = np.ones((column_count + 2, row_count), dtype)  # columns [z, 1, |z|²]
        for chunk in iter_chunks(row_count, column_count):
            scaled = self.points[:column_count, chunk]
            np.multiply((rows[chunk] - origin).T, self.scale, out=scaled)
            self.points[-1, chunk] = np.einsum("ij,ij->j", scaled, scaled)
        self.diameter = 2 * float(self.points[-1].max()) ** 0.5
        # Rounding separates two squared distances d² by less than rtol × (|z|² + d²).
        self.rtol = max(6 * (column_count + 8) * float(np.finfo(dtype).eps), 1e-11)
        self.k = len(centres)
        self.centres = centres * self.scale
        self.cluster_ids = np.arange(self.k, dtype=np.min_scalar_type(self.k + 1))[:, None]
        self.ambiguous = self.cluster_ids.dtype.type(self.k)  # the label of an ambiguous row
        # A stack in which each set is a subset of the one before. The first never expires.
        self.stack = [CandidateSet(np.arange(row_count), self.points, self.centres, np.inf)]

    def find_moves(self, centres: Array, labels: Array, sizes: Array | None) -> tuple[Array, Array]:
        """Return the rows that may change cluster, and each one's new label or `ambiguous`.

        With the cluster `sizes` it applies Hartigan's rule, and with None Lloyd's.
        """
        previous_centres = self.centres
        self.centres = centres * self.scale
        # Lloyd's rule moves a row only once its margin is zero. Hartigan's may move it while
        # d_b − d_a < d_a / (n − 1), where n is the smallest cluster size.
        min_margin = 0 if sizes is None else self.diameter / max(sizes.min() - 1, 1)
        margin_loss = _bound_margin_loss(previous_centres, self.centres)
        target_margin = _LOOKAHEAD_ITERATIONS * margin_loss + 2 * min_margin

        if self.stack[-1].get_remaining_margin(self.centres) <= min_margin:
            while self.stack[-1].get_remaining_margin(self.centres) <= 2 * target_margin:
                self.stack.pop()
        if len(self.stack[-1].indices) > _MIN_CANDIDATES:
            self._push_candidate_set(labels, target_margin)

        candidates = self.stack[-1].indices
        estimates = self._estimate_labels(sizes)
        (changed,) = (estimates != labels.take(candidates)).nonzero()
        return candidates.take(changed), estimates.take(changed)

    def _push_candidate_set(self, labels: Array, target_margin: float) -> None:
        """Add a set with at least `target_margin`, unless that is too wide to exclude rows."""
        parent = self.stack[-1]
        remaining_margin = parent.get_remaining_margin(self.centres)
        max_margin = min(remaining_margin / 2, _MAX_RELATIVE_MARGIN * self.diameter)
        if not 0 < target_margin < max_margin:
            return
        nesting_margin = _NESTING_FACTOR * target_margin
        margin = nesting_margin if nesting_margin < max_margin else target_margin
        indices, points = parent.indices, parent.points
        (retained,) = (self._estimate_labels(None, margin) != labels.take(indices)).nonzero()
        if len(retained) < _MAX_RETAINED_FRACTION * len(indices):
            indices, points = indices.take(retained), points.take(retained, axis=1)
        self.stack.append(CandidateSet(indices, points, self.centres, margin))

    def _estimate_labels(self, sizes: Array | None, margin: float = 0) -> Array:
        """Label each candidate by its cheapest cluster, if no other is within `margin` of it."""
        points = self.stack[-1].points
        # |z − c|² is the product of [−2c, |c|², 1] and a row's column [z, 1, |z|²].
        weights: Array = np.empty((self.k, len(points)), points.dtype)
        weights[:, :-2] = -2 * self.centres
        weights[:, -2] = np.vecdot(self.centres, self.centres)
        weights[:, -1] = 1
        if sizes is not None:
            # Joining a cluster of n rows costs n / (n + 1) of d²; staying in it, n / (n − 1).
            n = sizes.astype(weights.dtype)[:, None]
            weights *= n / (n + 1)
            staying_factor = (n + 1) / np.maximum(n - 1, 1)

        estimates = np.empty(points.shape[1], self.cluster_ids.dtype)
        for chunk in iter_chunks(len(estimates), self.k // 4 + 1):  # float32 and bytes are small
            costs = weights @ points[:, chunk]
            min_cost = (costs if sizes is None else costs * staying_factor).min(axis=0)
            max_cost = min_cost + self.rtol * (min_cost + points[-1, chunk]) + _UNDERFLOW_ATOL
            if margin:  # a distance, whereas the costs are squared distances
                max_cost = (np.sqrt(max_cost) + float(margin)) ** 2 * (1 + self.rtol)
            estimates[chunk] = self._decode_one_hot(costs <= max_cost)
        return estimates

    def _decode_one_hot(self, mask: Array) -> Array:
        """Return the index of each column's only True, or `ambiguous` if it has several."""
        bits = mask.view(np.uint8)  # arithmetic on bytes is much faster than argmax
        is_ambiguous = bits.sum(axis=0, dtype=self.cluster_ids.dtype) > 1
        last_index = (bits * self.cluster_ids).max(axis=0)
        return np.maximum(last_index, is_ambiguous.view(np.uint8) * self.ambiguous)
