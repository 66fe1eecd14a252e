"""Parses the command line. Nothing heavy is imported until a command runs."""

import argparse
import os
import sys
from importlib import import_module
from pathlib import Path

from studio.core.errors import StudioError


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number of 1 or more")
    return int(text)


def _seed(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number of 0 or more")
    return int(text)


def build_parser() -> argparse.ArgumentParser:
    """Each command's `handler` names a function in `studio.cli.commands`."""
    shared = argparse.ArgumentParser(add_help=False)
    shared.add_argument(
        "--json", action="store_true", default=argparse.SUPPRESS,
        help="print one JSON document; progress goes to standard error",
    )  # fmt: skip
    parser = argparse.ArgumentParser(
        prog="studio", parents=[shared],
        description="Teach a tabletop robot arm by showing it. With no command, opens the window.",
    )  # fmt: skip
    parser.add_argument("--project", type=Path, metavar="DIR", help="the project to open or create")
    parser.set_defaults(handler="window")
    top = parser.add_subparsers(metavar="COMMAND")

    def command(
        group: "argparse._SubParsersAction[argparse.ArgumentParser]",
        name: str,
        handler: str,
        text: str,
    ) -> argparse.ArgumentParser:
        added = group.add_parser(name, parents=[shared], help=text, description=text)
        added.set_defaults(handler=handler)
        return added

    command(top, "test", "test", "run the tests; further arguments go to pytest")
    command(top, "doctor", "doctor", "check libraries, OpenGL, models and devices")

    ndf = command(top, "ndf", "", "Neural Descriptor Fields").add_subparsers(
        metavar="COMMAND", required=True
    )
    solve = command(ndf, "solve", "ndf_solve", "find a skill's grasp and anchor on point clouds")
    solve.add_argument(
        "clouds", nargs="+", type=Path, metavar="CLOUD", help=".npy, .ply, .pcd or .xyz, in metres"
    )
    solve.add_argument("--skill", required=True, metavar="NAME")
    solve.add_argument(
        "--project",
        type=Path,
        metavar="DIR",
        default=argparse.SUPPRESS,
        help="default: the starter skills",
    )
    train = command(ndf, "train", "ndf_train", "train the descriptor field on procedural shapes")
    train.add_argument(
        "--out", type=Path, required=True, metavar="FILE", help="a new .safetensors file"
    )
    train.add_argument("--shapes", type=_count, default=12000)
    train.add_argument("--steps", type=_count, default=20000)
    train.add_argument("--seed", type=_seed, default=0)
    show = command(
        ndf, "demonstrate", "ndf_demonstrate", "record demos with the scripted demonstrator"
    )
    show.add_argument("--project", type=Path, required=True, metavar="DIR")

    bench = command(top, "bench", "", "benchmarks").add_subparsers(metavar="COMMAND", required=True)
    trials = command(bench, "ndf", "bench_ndf", "success on unseen objects, in simulation")
    for each in (show, trials):
        each.add_argument("--task", required=True, metavar="NAME", help="such as mug-on-rack")
        each.add_argument("--demos", type=_count, default=10)
    trials.add_argument("--poses", choices=["upright", "resting"], default="upright")
    trials.add_argument("--meshes", type=Path, metavar="DIR", help="default: procedural objects")
    trials.add_argument("--trials", type=_count, default=100)
    trials.add_argument("--seed", type=_seed, default=0)
    command(bench, "ui", "bench_ui", "start-up time, frame rate, stalls and memory of the window")
    return parser


def main() -> int:
    parser = build_parser()
    arguments, extra = parser.parse_known_args()
    if extra and arguments.handler != "test":
        parser.error(f"unrecognized arguments: {' '.join(extra)}")
    arguments.extra = extra
    # The matrices here are tiny: BLAS threads would only spin, and starve the other processes.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

    from studio.cli.output import Output

    output = Output(getattr(arguments, "json", False))
    try:
        code: int = getattr(import_module("studio.cli.commands"), arguments.handler)(
            arguments, output
        )
    except StudioError as error:
        output.fail(str(error))
        return 1
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        return 130
    return code
