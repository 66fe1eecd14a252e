import numpy as np
import pytest

from studio.vpi.inference import infer
from studio.vpi.reading import Residual, Seen, Thing

START = [(120, 70), (300, 260), (40, 80), (60, 200), (220, 260), (270, 200)]


def shown(*moves):
    things = {n: Thing(n, f"colour {n}", "square", (0, 0, 0), (26, 26)) for n in range(len(START))}
    places, residuals = [dict(enumerate(START))], []
    for step, (number, end) in enumerate(moves, start=1):
        residuals.append(Residual(step, number, places[-1][number], end, None, None))
        places.append(places[-1] | {number: end})
    return Seen(things, tuple(places), tuple(residuals), np.array([(0, 0), (340, 300)]))


@pytest.mark.parametrize(
    ("ends", "preference"),
    [
        (((120, 150), (170, 150), (220, 150)), "horizontal_line"),
        (((140, 165), (195, 170), (170, 120)), "center"),
    ],
)
def test_a_straight_row_through_the_middle_is_told_from_a_heap_there(ends, preference):
    assert infer(shown(*zip((1, 4, 0), ends, strict=True)))[1] == preference
