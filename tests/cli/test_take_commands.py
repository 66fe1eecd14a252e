import json
import subprocess
import sys
from pathlib import Path

from tests.takes import version_1


def studio(*arguments):
    command = [sys.executable, "-m", "studio", *map(str, arguments), "--json"]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    return done.returncode, json.loads(done.stdout)


def test_a_skill_file_and_generated_runs_become_a_dataset_in_another_project(tmp_path):
    ours, theirs = ("--project", version_1(tmp_path)), ("--project", tmp_path / "new")
    studio("skill", "export", "Mugs", tmp_path / "mugs.skill", *ours)
    (tmp_path / "cut.skill").write_bytes((tmp_path / "mugs.skill").read_bytes()[:-40])
    code, (cut, whole) = studio(
        "skill", "import", tmp_path / "cut.skill", tmp_path / "mugs.skill", *theirs
    )
    assert (code, whole["demos"], whole["located"]) == (1, 1, True)
    assert "damaged" in cut["error"]
    code, night = studio("runs", "generate", "--skill", "mugs", "--count", 1, "--seed", 1, *theirs)
    assert (code, night["worked"]) == (0, 1)
    code, made = studio("export", "lerobot", tmp_path / "set", "--no-video", *theirs)
    assert (code, made["episodes"]) == (0, 1)
    assert "no motion" in made["skipped"][0]["reason"]  # the imported demo


def test_kills_in_every_phase_lose_nothing_that_was_saved():
    code, figures = studio("bench", "takes", "--only", "kills", "--kills", 4)
    kills = figures["kills"]
    # How much of an unsaved take is lost depends on the machine's load, so that is not judged.
    assert (code, [text for text in kills["problems"] if not text.endswith(" s")]) == (0, [])
    assert kills["saved_takes"] >= 2
