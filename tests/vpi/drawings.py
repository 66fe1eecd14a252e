"""Plain drawings of shapes on a table, which look nothing like the simulator."""

import cv2
import numpy as np

from studio.vpi.reading import Picture

RED, GREEN, BLUE = (210, 40, 40), (40, 160, 70), (40, 80, 210)
SHAPES = [(form, colour) for form in ("circle", "triangle") for colour in (RED, GREEN, BLUE)]
START = [(90, 80), (330, 400), (560, 110), (540, 390), (300, 90), (100, 330)]
BY_COLOUR = [(3, (160, 90)), (4, (400, 395)), (5, (555, 180))]


def draw(places, shapes=SHAPES, table=(235, 228, 215), radius=26):
    image = np.full((480, 640, 3), table, np.uint8)
    for (form, colour), place in zip(shapes, places, strict=True):
        count = {"circle": 40, "triangle": 3, "square": 4, "star": 10}[form]
        angles = 0.3 + 2 * np.pi * np.arange(count) / count
        radii = radius * np.resize([1.2, 0.55] if form == "star" else [1], count)
        points = place + radii[:, None] * np.c_[np.cos(angles), np.sin(angles)]
        cv2.fillPoly(image, [points.round().astype(np.int32)], colour, cv2.LINE_AA)
    return image


def pictures_of(moves, start=START, **style):
    places, pictures = list(start), [Picture(draw(start, **style))]
    for index, place in moves:
        places[index] = place
        pictures.append(Picture(draw(places, **style)))
    return pictures
