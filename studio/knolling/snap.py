"""Makes the model's rows exact: true gaps, flush edges, no overlap, and inside the room."""

import numpy as np

from studio.core.arrays import Array, Mask

_EXACT = 1e-9


def row_starts(sizes: Array, near: Array) -> Mask:
    """Which of the model's (N, 2) places are nearer the margin than the object before."""
    return np.append(False, near[1:, 0] < (near + sizes)[:-1, 0] / 2)


def snap(sizes: Array, starts: Mask, room: Array, taken: Array) -> Array | None:
    """(N, 2) near corners, or None if they do not fit.

    `sizes` and `room` include the gap. Rows flow round the (K, 2, 2) boxes in `taken`, and one that
    the model made too long is broken.
    """
    near, boxes = np.zeros_like(sizes), taken.tolist()
    x = y = frontier = 0.0
    for index, (along, across) in enumerate(sizes.tolist()):
        if starts[index]:
            x, y = 0.0, frontier
        while True:
            if y + across > room[1] + _EXACT:
                return None
            level = [b for b in boxes if b[0][1] < y + across - _EXACT and b[1][1] > y + _EXACT]
            for (left, _), (right, _) in sorted(level):
                if left < x + along - _EXACT and right > x:
                    x = right
            if x + along <= room[0] + _EXACT:
                break
            # On to the next row, or if this one is still empty, past the first thing in its way.
            x, y = 0.0, frontier if frontier > y else min((b[1][1] for b in level), default=np.inf)
        near[index] = x, y
        x, frontier = x + along, max(frontier, y + across)
    return near
