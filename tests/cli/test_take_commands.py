import json
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

from studio.app.job import Job
from studio.cli import takes
from studio.cli.main import build_parser
from tests.takes import version_1


def studio(*words):
    """In this process, where torch is loaded already."""
    arguments, results = build_parser().parse_args(list(map(str, words))), []
    output = SimpleNamespace(
        progress=print, counted=iter, job=Job, result=lambda value, _="": results.append(value)
    )
    code = getattr(takes, arguments.handler.removeprefix("takes."))(arguments, output)
    return code, json.loads(json.dumps(*results))


def test_a_skill_file_and_generated_runs_become_a_dataset_in_another_project(tmp_path, monkeypatch):
    monkeypatch.setattr("os.nice", lambda _: 0)  # The later tests keep their priority.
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
    (run,) = studio("runs", "list", "--result", "worked", *theirs)[1]
    assert [run["id"]] == night["runs"]
    assert studio("runs", "rates", *theirs)[1][0]["rate"] == 1
    code, (cloud, lost) = studio("export", "ply", run["id"][:6], "z", "--out", tmp_path, *theirs)
    assert (code, Path(cloud["file"]).exists(), "No take" in lost["error"]) == (1, True, True)
    assert Path(studio("runs", "recover", *ours)[1][0]["folder"]).parent.name == "runs"


def test_kills_in_every_phase_lose_nothing_that_was_saved():
    command = [sys.executable, "-m", "studio", "bench", "takes", "--only", "kills", "--kills", "4"]
    printed = subprocess.check_output([*command, "--json"], cwd=Path(__file__).parents[2])
    kills = json.loads(printed)["kills"]
    # How much of an unsaved take is lost depends on the machine's load, so that is not judged.
    assert [text for text in kills["problems"] if not text.endswith(" s")] == []
    assert kills["saved_takes"] >= 2
