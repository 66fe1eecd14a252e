"""Splits points into objects, and rejoins the parts that shadows and dropouts cut off."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from studio.core.arrays import Array, Mask, thin
from studio.core.site import widest_gap

LINK = 0.011  # Points closer than this belong to the same object.
NOISY_LINK = 0.008  # Noise fattens things, and so narrows the gaps between them.
MIN_POINTS, LEAST_SPECK = 80, 15
_REACH = 0.02  # how far from its object a small part may be found
_LEVEL = 0.008  # Heights that differ by less are the same.
_WALL = 0.005  # how far from its circle a rim is seen


def _shares_footprint(piece: Array, group: Array) -> bool:
    """From above, the group lies round the piece, or over or under much of it."""
    if widest_gap(group[:, :2] - piece[:, :2].mean(axis=0)) < 2 * np.pi / 3:
        return True
    apart = KDTree(group[:, :2]).query(piece[:, :2], distance_upper_bound=_LEVEL)[0]
    return bool(np.isfinite(apart).mean() > 0.4)


def _hangs(piece: Array, group: Array) -> bool:
    """Whether the piece has no foot of its own. Noise may put a few points under a tall handle."""
    tall = piece[:, 2].max() > 0.7 * group[:, 2].max()
    return bool(np.quantile(piece[:, 2], 0.1 * tall) > group[:, 2].min() + _LEVEL)


def _is_fragment(piece: Array, group: Array) -> bool:
    """Shadows cut off the floor of a mug, and its own body may hide where its handle joins it."""
    middle, share = piece.mean(axis=0), len(piece) / len(group)
    low, high = group.min(axis=0) - [0, 0, 0.03], group.max(axis=0)
    slack, speck = _REACH if share < 0.05 else -0.005, len(piece) < LEAST_SPECK
    boxed = len(piece) > 3 and (middle > low - slack).all() and (middle < high + slack).all()
    if boxed and (speck or _shares_footprint(piece, group)):
        return True
    beside = boxed or piece[:, 2].min() < high[2]
    if speck or share > 0.2 or not (beside and _hangs(piece, group)):
        return False
    return bool(np.min(KDTree(piece).query(group, distance_upper_bound=_REACH)[0]) < _REACH)


def _circles(points: Array) -> tuple[Array, Array]:
    """(..., N, 2) -> the centres and radii of the circles that fit them best."""
    rows = np.concatenate([2 * points, np.ones_like(points[..., :1])], axis=-1)
    fit = (np.linalg.pinv(rows) @ (points**2).sum(axis=-1, keepdims=True))[..., 0]
    return fit[..., :2], np.sqrt(np.abs(fit[..., 2] + (fit[..., :2] ** 2).sum(axis=-1)))


def _share_a_rim(piece: Array, group: Array) -> bool:
    """One stereo camera sees a vessel's near and far wall, and not the sides that join them."""
    if len(piece) < MIN_POINTS:
        return False
    # One of the two spans a quarter of the circle or more, which bounds how far the other can be.
    lows, highs = (np.array([end(piece, 0), end(group, 0)])[:, :2] for end in (np.min, np.max))
    widest = np.sqrt(2) * np.linalg.norm(highs - lows, axis=1).max() + 4 * _WALL
    if (lows.max(axis=0) - highs.min(axis=0)).max() > widest:
        return False
    top = min(np.quantile(each[:, 2], 0.99) for each in (piece, group))
    arcs = [each[np.abs(each[:, 2] - top) < _LEVEL, :2] for each in (piece, group)]
    if min(map(len, arcs)) < LEAST_SPECK:
        return False
    rim, rng = np.vstack(arcs), np.random.default_rng(0)
    trios = np.stack([rng.choice(arc, 100) for arc in (*arcs, arcs[0])], axis=1)

    def on(centres: Array, radii: Array) -> Mask:
        return np.asarray(np.abs(cdist(centres, rim) - radii[:, None]) < _WALL)

    tried = on(*_circles(trios))
    centre, radius = _circles(rim[None, tried[tried.sum(axis=1).argmax()]])
    kept = np.split(on(centre, radius)[0], [len(arcs[0])])
    spans = [2 * np.pi - widest_gap(a[keep] - centre) for a, keep in zip(arcs, kept, strict=True)]
    with_handle, without = sorted(keep.mean() for keep in kept)
    wide = radius[0] > 5 * _WALL and min(spans) > 0.7 and sum(spans) > np.pi
    return bool(wide and with_handle > 0.4 and without > 0.85)


def split(points: Array, least: int = MIN_POINTS, link: float = LINK) -> list[Array]:
    """Connected groups of points, largest first."""
    if len(points) < least:
        return []
    tree = KDTree(thin(points, LINK / 2.2))
    a, b = tree.query_pairs(link, output_type="ndarray").T
    graph = coo_array((np.ones(len(a)), (a, b)), shape=(tree.n, tree.n))
    labels = connected_components(graph, directed=False)[1][tree.query(points)[1]]
    order = np.argsort(labels, kind="stable")
    pieces = np.split(points[order], np.flatnonzero(np.diff(labels[order])) + 1)
    groups: list[Array] = []
    for piece in sorted(pieces, key=len, reverse=True):
        for index, group in enumerate(groups):
            if _is_fragment(piece, group) or _share_a_rim(piece, group):
                groups[index] = np.vstack([group, piece])
                break
        else:
            if len(piece) >= least:
                groups.append(piece)
    return groups
