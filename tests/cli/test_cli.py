import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
from numpy.testing import assert_allclose
from PIL import Image

from studio.cli.main import ORDERS
from studio.knolling import wishes
from tests.helpers import DRAWN, ROOMY_MUG, drawing, seen_from_above
from tests.vpi.drawings import BY_COLOUR, pictures_of

MAIN = Path(__file__).parents[2] / "main.py"


def studio(*arguments, **options):
    return subprocess.run(
        [sys.executable, MAIN, *arguments], capture_output=True, text=True, **options
    )


def test_solve_lists_one_item_for_each_input_in_order(tmp_path):
    cloud = seen_from_above("mug", ROOMY_MUG)
    clouds = {"good": cloud, "mm": cloud * 1000, "holes": np.vstack([cloud, cloud * np.nan])}
    for name, points in clouds.items():
        np.save(tmp_path / name, points)
    names = ["good.npy", "mm.npy", "gone.npy", "holes.npy"]
    done = studio("ndf", "solve", *names, "--skill", "mug-on-rack", "--json", cwd=tmp_path)
    good, millimetres, gone, holes = json.loads(done.stdout)
    assert done.returncode == 1
    rotation = np.array(good["anchor"])[:3, :3]
    assert_allclose(rotation @ rotation.T, np.eye(3), atol=1e-9)
    assert 0.5 < good["confidence"] <= 1
    assert "millimetres" in millimetres["error"]
    assert "no file" in gone["error"]
    assert "NaN" in holes["warning"]
    assert holes["grasp"] == good["grasp"]


def test_an_unknown_skill_lists_the_known_ones(tmp_path):
    np.save(tmp_path / "a", np.ones((99, 3)))
    done = studio("--json", "ndf", "solve", tmp_path / "a.npy", "--skill", "teapot")
    assert done.returncode == 1
    assert "mug-on-rack" in json.loads(done.stdout)[0]["error"]


def test_a_benchmark_prints_one_json_document_whatever_pybullet_says():
    done = studio(
        "bench", "ndf", "--task", "mug-on-rack", "--poses", "upright", "--trials", "1", "--json"
    )
    assert json.loads(done.stdout)["trials"] == 1
    assert "1/1" in done.stderr
    assert "pybullet build time" not in done.stderr


def test_doctor_finds_everything_in_order():
    done = studio("doctor", "--json")
    assert [finding for finding in json.loads(done.stdout) if not finding["ok"]] == []
    assert done.returncode == 0


def test_without_a_display_the_window_says_so():
    done = studio(env={key: value for key, value in os.environ.items() if key != "DISPLAY"})
    assert done.returncode == 1
    assert "no display" in done.stderr


def test_training_never_overwrites_a_model(tmp_path):
    (tmp_path / "old").write_text("weights")
    assert "exists" in studio("ndf", "train", "--out", tmp_path / "old").stderr
    assert (tmp_path / "old").read_text() == "weights"


def test_knoll_answers_for_each_file_in_its_own_order(tmp_path):
    (tmp_path / "good.csv").write_text("name,length_mm,width_mm\nnut,16,16\npen,8,140\nnut,30,20\n")
    (tmp_path / "many.csv").write_text("name,length_mm,width_mm\n" + "a,5,5\n" * 31)
    options = "--gap-mm", "10", "--order", "Large first", "--table-mm", "200", "100", "--json"
    done = studio("knoll", "good.csv", "many.csv", *options, cwd=tmp_path)
    good, many = json.loads(done.stdout)
    assert [each["name"] for each in good["objects"]] == ["nut", "pen", "nut"]
    assert [good["objects"][1][key] for key in ("x_mm", "y_mm", "yaw_deg")] == [70, 4, 90]
    assert (done.returncode, "too many objects" in many["error"]) == (1, True)


def test_the_command_line_offers_every_order():
    assert set(ORDERS) == set(wishes.ORDERS)


def test_detect_gives_corners_in_the_files_own_pixels(tmp_path):
    Image.fromarray(drawing(4)).save(tmp_path / "large.png", compress_level=1)
    (tmp_path / "bad.png").write_text("text")
    large, bad = json.loads(studio("detect", "large.png", "bad.png", "--json", cwd=tmp_path).stdout)
    middles = sorted(np.mean(each["corners_px"], axis=0).tolist() for each in large["objects"])
    assert_allclose(middles, sorted([4 * r.x, 4 * r.y] for r in DRAWN), atol=2)
    assert "not a readable image" in bad["error"]


def test_infer_reads_phone_photos_and_names_what_it_cannot_use(tmp_path):
    for folder in ("phone", "single", "empty"):
        (tmp_path / folder).mkdir()
    exif = Image.Exif()
    exif[0x0112] = 6
    for number, picture in enumerate(pictures_of(BY_COLOUR), start=8):
        photo = Image.fromarray(picture.colour).resize((3200, 2400)).rotate(90, expand=True)
        photo.save(tmp_path / "phone" / f"IMG_{number}.JPG", exif=exif)
    photo.save(tmp_path / "single" / "a.jpg")
    done = studio("vpi", "infer", "phone", "single", "empty", "gone", "--json", cwd=tmp_path)
    phone, *bad = json.loads(done.stdout)
    assert (phone["preference"], done.returncode) == ("same_color", 1)
    assert_allclose(
        [move["to_px"] for move in phone["residuals"]],
        [5 * np.array(at) for _, at in BY_COLOUR],
        atol=20,
    )
    for item, cause in zip(bad, ("only one image", "no images", "cannot be read"), strict=True):
        assert cause in item["error"]
