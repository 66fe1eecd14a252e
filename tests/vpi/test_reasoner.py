import json

import cv2
import numpy as np
import pytest

from studio.app.job import Job
from studio.bench.vpi import bench_vpi
from studio.core.errors import InputError
from studio.core.preference import Corrections, Fix, Label
from studio.project.pictures import read_pictures
from studio.vpi.mdpe import mdpe
from studio.vpi.reading import Picture
from studio.vpi.reasoner import Reasoner
from tests.vpi.drawings import BLUE, BY_COLOUR, GREEN, RED, START, draw, pictures_of

SHOWN = {
    "same_color": BY_COLOUR,
    "same_shape": [(1, (155, 70)), (2, (110, 145)), (4, (470, 400)), (5, (520, 320))],
    "horizontal_line": [
        (0, (190, 335)),
        (2, (280, 326)),
        (4, (380, 333)),
        (1, (470, 328)),
        (3, (570, 332)),
    ],
    "vertical_line": [
        (0, (304, 160)),
        (2, (297, 235)),
        (5, (303, 310)),
        (1, (298, 440)),
        (3, (305, 375)),
    ],
    "left": [(1, (170, 420)), (2, (60, 200)), (3, (175, 180)), (4, (50, 410))],
    "bottom": [(0, (200, 420)), (2, (440, 370)), (4, (70, 430)), (5, (250, 360))],
    "center": [
        (0, (260, 190)),
        (1, (330, 290)),
        (2, (390, 200)),
        (3, (395, 270)),
        (4, (320, 215)),
        (5, (250, 265)),
    ],
}


def read(pictures, corrections=None, labels=()):
    return Job().drain(Reasoner().read(pictures, corrections or Corrections(), labels))


@pytest.mark.parametrize("preference", SHOWN)
def test_drawings_give_the_moves_and_the_preference(preference):
    reading = read(
        pictures_of(
            SHOWN[preference], table=(235, 228, 215) if "line" in preference else (40, 44, 48)
        )
    )
    assert reading.preference == preference
    assert sum(reading.odds.values()) <= 1
    for move, (index, place) in zip(reading.seen.residuals, SHOWN[preference], strict=True):
        assert np.abs(np.subtract([move.start, move.end], [START[index], place])).max() < 4


def test_a_residual_names_both_objects_and_their_relation():
    seen = read(pictures_of(BY_COLOUR)).seen
    first, _, last = seen.residuals
    assert (seen.things[first.source].name, seen.things[first.target].name) == (
        "red triangle",
        "red circle",
    )
    assert (first.relation, last.relation) == ("to_the_right_of", "in_front_of")
    assert "red triangle" in first.description
    assert mdpe(seen) == "same_color"


def test_shapes_are_named():
    shapes = [
        ("star", RED),
        ("square", (250, 250, 250)),
        ("triangle", (20, 20, 20)),
        ("circle", (240, 200, 30)),
    ]
    things = read([Picture(draw(START[:4], shapes, (150, 120, 90)))]).seen.things.values()
    assert {thing.name for thing in things} == {
        "red star",
        "white square",
        "black triangle",
        "yellow circle",
    }


def test_objects_that_touch_are_still_told_apart():
    reading = read(
        pictures_of(
            [(1, (141, 80)), (2, (90, 131)), (1, (400, 250))], [*START[:4], (351, 90), (300, 90)]
        )
    )
    assert [reading.seen.things[move.source].name for move in reading.seen.residuals] == [
        "green circle",
        "blue circle",
        "green circle",
    ]
    assert (len(reading.seen.places[-1]), reading.seen.notes) == (6, ())


def test_scattered_moves_and_a_single_picture_are_unclear():
    assert read(pictures_of([(0, (400, 230)), (3, (200, 190)), (4, (560, 300))])).preference is None
    assert read(pictures_of([])).preference is None


def test_no_change_and_two_moves_at_once_are_noted():
    start, _, both, last = pictures_of(BY_COLOUR)
    reading = read([start, start, both, last])
    assert [move.step for move in reading.seen.residuals] == [2, 2, 3]
    assert reading.seen.notes == (
        "Picture 2: no visible change.",
        "Picture 3: 2 objects moved at once.",
    )
    assert reading.preference == "same_color"


def test_a_shaking_camera_and_a_changing_exposure_are_no_moves():
    rng, pictures = np.random.default_rng(0), []
    for index, picture in enumerate(pictures_of(BY_COLOUR)):
        shake = (
            cv2.getRotationMatrix2D((320, 240), rng.uniform(-1, 1) * bool(index), 1)
            + np.c_[np.zeros((2, 2)), rng.uniform(-7, 7, 2)]
        )
        shaken = cv2.warpAffine(picture.colour, shake, (640, 480), borderMode=cv2.BORDER_REPLICATE)
        pictures.append(Picture((shaken * rng.uniform(0.8, 1)).astype(np.uint8)))
    reading = read(pictures)
    assert (len(reading.seen.residuals), reading.preference) == (3, "same_color")


def test_other_sizes_work_and_other_shapes_are_refused():
    first, second = pictures_of(BY_COLOUR[:1])
    (move,) = read([first, Picture(cv2.resize(second.colour, (1280, 960)))]).seen.residuals
    assert move.end == pytest.approx((160, 90), abs=4)
    with pytest.raises(InputError, match=r"different sizes.*640 × 480 and 480 × 640"):
        read([first, Picture(second.colour.swapaxes(0, 1))])


def test_labels_and_corrections_change_the_reading():
    pictures = pictures_of([(4, (160, 90)), (5, (400, 395)), (3, (555, 180))])
    assert read(pictures).preference is None
    looks = {"red": RED, "green": GREEN, "blue": BLUE}
    kinds = {"circle": "abc", "triangle": "cab"}
    labels = [
        Label(name, form, rgb, kinds[form][i])
        for form in kinds
        for i, (name, rgb) in enumerate(looks.items())
    ]
    reading = read(pictures, labels=labels)
    assert reading.preference == "same_category"
    fixes = tuple(
        Fix(m.step, m.source, m.target, "behind", ignored=True) for m in reading.seen.residuals
    )
    fixed = read(pictures, Corrections({1: {"colour": "mauve"}}, fixes), labels)
    assert (fixed.preference, fixed.seen.things[1].colour) == (None, "mauve")
    assert "behind" in fixed.seen.residuals[0].description


def test_one_more_picture_costs_one_pictures_work():
    reasoner, pictures, steps = Reasoner(), pictures_of(BY_COLOUR), []
    Job().drain(reasoner.see(pictures[:3]))
    Job(steps.append).drain(reasoner.see(pictures))
    assert steps == ["Picture 4 of 4"]
    assert len(Job().drain(reasoner.see(pictures[:2])).residuals) == 1


@pytest.mark.parametrize("with_depth", [True, False])
def test_real_sequences(test_data, with_depth):
    folder = test_data / "vpi_sequences"
    for name, truth in json.loads((folder / "labels.json").read_text()).items():
        reading = read(
            [Picture(c, d if with_depth else None) for c, d in read_pictures(folder / name)[0]]
        )
        assert reading.preference == truth["preference"]
        assert [move.relation for move in reading.seen.residuals] == [
            move["relation"] for move in truth["moves"]
        ]


def test_the_benchmark_scores_rendered_sequences():
    figures = bench_vpi(1, 3, {"always wrong": lambda *_: (None, "bottom")}, lambda _: None)
    assert min(figures["sr_vrd"].values()) > 0.8
    assert set(figures["baselines"]["always wrong"]["sr_prd"].values()) == {0}


def test_pure_colours_on_a_checked_cloth():
    shapes = [
        (form, tuple(255 * np.eye(3)[i])) for form in ("circle", "triangle") for i in range(3)
    ]
    checks = (np.indices((480, 640)) // 40).sum(axis=0) % 2 == 0
    pictures = pictures_of(BY_COLOUR, shapes=shapes, table=(230, 230, 230))
    for picture in pictures:
        picture.colour[checks & (picture.colour == 230).all(axis=2)] = 190
    reading = read(pictures)
    assert (len(reading.seen.residuals), reading.preference) == (3, "same_color")
