"""From sizes and wishes to layouts: the optimiser orders, the model places, and the snap trues."""

from collections.abc import Sequence

import numpy as np
import torch

from studio.core.arrays import Array
from studio.core.errors import InputError
from studio.core.piece import Piece, Tabletop
from studio.core.rect import Rect, bounds, stack
from studio.knolling.network import LayoutModel
from studio.knolling.optimiser import Proposal, propose
from studio.knolling.snap import row_starts, snap
from studio.knolling.wishes import SLACK, Layout, Wishes, check_count


def _mm(sides: Sequence[float] | Array) -> str:
    return f"{1000 * sides[0]:.4g} × {1000 * sides[1]:.4g} mm"


def _targets(pieces: Sequence[Piece], proposal: Proposal, near: Array) -> dict[str, Rect]:
    targets = {}
    for index, turned, corner in zip(proposal.order, proposal.turned, near, strict=True):
        rect = pieces[index].rect
        half = np.array(rect[3:])[:: -1 if turned else 1] / 2
        targets[pieces[index].name] = rect.at(corner + half, turned * np.pi / 2)
    return targets


def lay_out(model: LayoutModel, table: Tabletop, wishes: Wishes) -> list[Layout]:
    """Up to four different layouts, the best first. The same input gives the same ones.

    Raises `InputError` if the pieces do not fit.
    """
    gap, chosen = wishes.gap, [p for p in table.pieces if p.name not in wishes.excluded]
    check_count(len(chosen))
    if not 0 <= gap < np.inf:
        raise InputError("The gap must be a number of 0 or more.")
    pins, staying = wishes.pins(table), wishes.staying(table)
    if not (pieces := wishes.ordered([p for p in chosen if p.name not in pins])):
        return [Layout(pins)]
    low, high = bounds(wishes.region or Rect.between((0, 0), table.size)).clip(0, table.size)
    room, sizes = high - low, np.array([p.rect[3:] for p in pieces]) + gap
    for piece in pieces:
        if (np.sort(piece.rect[3:]) > np.sort(room) + SLACK).any():
            raise InputError(f"'{piece.name}' ({_mm(piece.rect[3:])}) does not fit in {_mm(room)}.")
    taken = bounds(np.vstack([staying, stack(list(pins.values()))])) - low + [[0], [gap]]
    forced = np.array([wishes.turned.get(p.name, -1) for p in pieces], int)
    rng = np.random.default_rng(0)
    proposals = propose(sizes, gap, room, wishes.order == "compact", rng, wishes.variety, forced)

    given = np.array([proposal.sizes(sizes) for proposal in proposals])
    limits = np.array([proposal.limit for proposal in proposals])[:, None, None]
    temperature = wishes.variety * (torch.arange(len(proposals)) > 0)[:, None]
    placed = model.place(torch.from_numpy(given / limits).float(), temperature).numpy() * limits
    layouts: dict[bytes, Layout] = {}
    for crammed in (False, True):  # If the model's rows do not fit, fill every row to the edge.
        for proposal, each, raw in zip(proposals, given, placed, strict=True):
            near = snap(each, row_starts(each, raw) & (not crammed), room + gap, taken)
            if near is not None:
                moved = float(np.linalg.norm(near - raw, axis=1).mean())
                layout = Layout(_targets(pieces, proposal, near + low) | pins, moved)
                layouts.setdefault(near.round(4).tobytes(), layout)
        if layouts:
            return list(layouts.values())
    raise InputError(
        f"The {len(pieces)} objects do not fit in {_mm(room)} with gaps of {1000 * gap:.4g} mm. "
        + "Try a smaller gap, fewer objects or more room"
        + ("." if wishes.order == "compact" else ", or the compact order.")
    )
