"""The paper's hand-written baseline: the Mutual-Distance-based Preference Extractor."""

from itertools import combinations

import numpy as np

from studio.core.preference import Preference
from studio.vpi.reading import CAPTIONS, GROUPINGS, Seen

ACCEPTED = 0.7


def mdpe(seen: Seen) -> Preference | None:
    """From the last picture alone: one minus each preference's normalised mean distance."""
    if len(seen.places[-1]) < 2:
        return None
    places = (np.array(list(seen.places[-1].values())) - seen.table[0]) / np.ptp(seen.table, axis=0)
    things, (x, y) = [seen.things[number] for number in seen.places[-1]], places.T
    a, b = np.array(list(combinations(range(len(places)), 2))).T
    apart = np.linalg.norm(places[a] - places[b], axis=1)
    distances = {
        "left": x.mean(), "right": 1 - x.mean(), "top": y.mean(), "bottom": 1 - y.mean(),
        "center": np.linalg.norm(places - 0.5, axis=1).mean() / 0.5**0.5,
        "horizontal_line": np.abs(y[a] - y[b]).mean() / apart.mean(),
        "vertical_line": np.abs(x[a] - x[b]).mean() / apart.mean(),
    }  # fmt: skip
    for name, attribute in GROUPINGS.items():
        kinds = np.array([getattr(thing, attribute) for thing in things])
        shared = (kinds[a] == kinds[b]) & (kinds[a] != "")
        distances[name] = apart[shared].mean() / apart.max() if shared.any() else 1
    best = min(CAPTIONS, key=lambda name: float(distances[name]))
    return best if 1 - distances[best] > ACCEPTED else None
