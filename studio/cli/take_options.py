"""The arguments of the commands in `cli.takes`."""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import Any

RESULTS = ("demo", "worked", "failed", "unseen", "stopped", "interrupted")
PARTS = ("import", "open", "save", "seek", "window", "jitter", "memory", "kills")

Command = Callable[[Any, str, str, str], argparse.ArgumentParser]
Number = Callable[[str], int]


def add_commands(command: Command, top: Any, bench: Any, count: Number, seed: Number) -> None:
    def group(name: str, text: str) -> Any:
        return command(top, name, "", text).add_subparsers(metavar="COMMAND", required=True)

    def add(holder: Any, name: str, handler: str, text: str) -> argparse.ArgumentParser:
        added = command(holder, name, f"takes.{handler}", text)
        added.add_argument(
            "--project", type=Path, metavar="DIR", default=argparse.SUPPRESS,
            help="default: the window's starter project",
        )  # fmt: skip
        return added

    runs = group("runs", "list, count, generate and recover demos and runs")
    listed = add(runs, "list", "list_takes", "list demos and runs, newest first")
    listed.add_argument("--result", choices=RESULTS, nargs="+", default=[])
    rated = add(runs, "rates", "list_rates", "each skill's success rate, real and simulated apart")
    night = add(runs, "generate", "generate", "run a skill on simulated objects, and record it")
    night.add_argument("--skill", required=True, metavar="NAME")
    night.add_argument("--count", type=count, default=100, help="default: 100")
    night.add_argument(
        "--objects", default="", metavar="KIND|DIR",
        help="mug, bowl, bottle or a folder of meshes; default: the one in the skill's name",
    )  # fmt: skip
    night.add_argument(
        "--give-up", type=count, default=20, metavar="N", help="failures in a row; default: 20"
    )
    night.add_argument("--seed", type=seed, help="default: a new one, so that no run repeats")
    add(runs, "recover", "recover", "recover the takes that a crash interrupted")

    export = group("export", "export to LeRobot, Foxglove and PLY")
    dataset = add(export, "lerobot", "export_lerobot", "demos and successful runs, as a dataset")
    dataset.add_argument("folder", type=Path, metavar="OUT", help="a new or an empty folder")
    dataset.add_argument("--only", choices=["demos", "runs"])
    dataset.add_argument("--fps", type=count, default=10, help="default: 10")
    dataset.add_argument("--width", type=count, default=320, help="of the videos; default: 320")
    videos = dataset.add_mutually_exclusive_group()
    videos.add_argument("--cameras", nargs="+", metavar="NAME")
    videos.add_argument("--no-video", action="store_true")
    for each in (listed, rated, dataset):
        each.add_argument("--skill", default="", metavar="NAME", help="or Tidy, or Prefer")
        each.add_argument("--origin", choices=["real", "simulated"])
        each.add_argument("--label", default="", metavar="TEXT")
    for kind, text in (("mcap", "takes, with Foxglove's schemas"), ("ply", "takes' clouds")):
        each = add(export, kind, "export_takes", text)
        each.add_argument("takes", nargs="+", metavar="ID", help="or the start of one")
        each.add_argument("--out", type=Path, default=Path(), metavar="DIR")
        each.set_defaults(kind=kind)

    skills = group("skill", "a skill as one file")
    packed = add(skills, "export", "export_skill", "write a skill, with its fixture and gripper")
    packed.add_argument("name", metavar="NAME")
    packed.add_argument("file", type=Path, metavar="FILE", help="a new .skill file")
    brought = add(skills, "import", "import_skills", "add skill files to a project, or a new one")
    brought.add_argument("files", nargs="+", type=Path, metavar="FILE")
    brought.add_argument("--arm", choices=["panda", "wx200"], default="panda")
    brought.add_argument("--driver", default="simulator", help="of the setup to check against")

    timed = command(bench, "takes", "takes.bench", "saving, opening, seeking, memory and kills")
    timed.add_argument("--only", choices=PARTS, nargs="+", default=PARTS)
    timed.add_argument("--kills", type=count, default=200)
    timed.add_argument("--seed", type=seed, default=0)
