"""Parses the command line. Nothing heavy is imported until a command runs."""

import argparse
import os
import re
import signal
import sys
from importlib import import_module
from pathlib import Path

from studio.cli import take_options
from studio.core.errors import StudioError

ORDERS = ("compact", "large-first", "small-first", "aspect-ratio", "color", "category", "own")


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number of 1 or more")
    return int(text)


def _seed(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number of 0 or more")
    return int(text)


def _millimetres(text: str) -> float:
    if not re.fullmatch(r"\d{1,5}([.,]\d+)?", text):
        raise argparse.ArgumentTypeError(f"'{text}' is not a number of millimetres, 0 or more")
    return float(text.replace(",", "."))


def _order(text: str) -> str:
    """An order's name, however it is spelled."""
    name = re.sub(r"[\s_]+", "-", text.strip().lower())
    return {
        "colour": "color",
        "aspect": "aspect-ratio",
        "large": "large-first",
        "small": "small-first",
        "file": "own",
    }.get(name, name)


def build_parser() -> argparse.ArgumentParser:
    """Each command's `handler` names a function in `cli.commands`, or in another module here."""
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
    solve = command(ndf, "solve", "ndf.solve", "find a skill's grasp and anchor on point clouds")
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
    solve.add_argument(
        "--follow", action="store_true", help="the clouds are of one moving object, in order"
    )
    bring = command(ndf, "import", "ndf.import_demos", "make a skill of ndf_robot demonstrations")
    bring.add_argument("folder", type=Path, metavar="DIR")
    use = command(ndf, "use", "ndf.use", "give a skill another model, or the shipped one again")
    use.add_argument("model", type=Path, nargs="?", metavar="FILE", help=".safetensors or .pth")
    for each in (bring, use):
        each.add_argument("--skill", required=True, metavar="NAME")
        each.add_argument("--project", type=Path, required=True, metavar="DIR")
    train = command(ndf, "train", "ndf.train", "train the descriptor field, or fine-tune it")
    train.add_argument(
        "--out", type=Path, required=True, metavar="FILE", help="a .safetensors file"
    )
    train.add_argument("--meshes", type=Path, metavar="DIR", help="fine-tune on these")
    origin = train.add_mutually_exclusive_group()
    origin.add_argument(
        "--from", dest="base", type=Path, metavar="FILE", help="weights to start from"
    )
    origin.add_argument("--scratch", action="store_true", help="start from random weights")
    train.add_argument("--resume", action="store_true", help="go on where --out left off")
    train.add_argument("--shapes", type=_count, help="default: 12000, or 400 to fine-tune")
    train.add_argument("--steps", type=_count, help="default: 20000, or 1000 to fine-tune")
    train.add_argument("--batch", type=_count, help="default: 24; a GPU can take 384")
    train.add_argument("--seed", type=_seed, default=0)
    show = command(
        ndf, "demonstrate", "ndf.demonstrate", "record demos with the scripted demonstrator"
    )
    show.add_argument("--project", type=Path, required=True, metavar="DIR")

    detect = command(top, "detect", "knolling.detect", "find small objects in overhead photos")
    detect.add_argument("images", nargs="+", type=Path, metavar="IMAGE")
    knoll = command(top, "knoll", "knolling.knoll", "lay out the objects in size files")
    knoll.add_argument(
        "files", nargs="+", type=Path, metavar="CSV", help="with name, length_mm and width_mm"
    )
    knoll.add_argument(
        "--gap-mm", type=_millimetres, default=15.0, metavar="MM", help="default: 15"
    )
    knoll.add_argument(
        "--order", type=_order, default="compact", choices=ORDERS, help="own is the file's order"
    )
    knoll.add_argument(
        "--table-mm",
        type=_millimetres,
        nargs=2,
        default=[300.0, 340.0],
        metavar=("X", "Y"),
        help="default: 300 340",
    )
    knoll.add_argument("--export", type=Path, metavar="FILE", help="a new .png, .svg or .csv file")

    vpi = command(top, "vpi", "", "Visual Preference Inference").add_subparsers(
        metavar="COMMAND", required=True
    )
    infer = command(vpi, "infer", "vpi.infer", "infer a preference from folders of pictures")
    infer.add_argument("folders", nargs="+", type=Path, metavar="DIR")
    infer.add_argument(
        "--project", type=Path, metavar="DIR", default=argparse.SUPPRESS, help="use its categories"
    )

    models = command(top, "train", "", "train the knolling models").add_subparsers(
        metavar="MODEL", required=True
    )
    corners = command(
        models, "detector", "knolling.train", "train the detector on rendered pictures"
    )
    corners.add_argument("--pictures", type=_count, default=12000)
    layout = command(models, "layout", "knolling.train", "train the layout model, or a baseline")
    layout.add_argument(
        "--model", choices=["transformer", "no-pretraining", "lstm", "mlp"], default="transformer"
    )
    for each, steps in ((corners, 8000), (layout, 6000)):
        each.add_argument(
            "--out", type=Path, required=True, metavar="FILE", help="a new .safetensors file"
        )
        each.add_argument("--steps", type=_count, default=steps)
        each.add_argument("--seed", type=_seed, default=0)

    bench = command(top, "bench", "", "benchmarks").add_subparsers(metavar="COMMAND", required=True)
    trials = command(bench, "ndf", "ndf.bench", "success on unseen objects, in simulation")
    trials.add_argument("--paper-only", action="store_true", help="do not execute")
    trials.add_argument(
        "--blind", action="store_true", help="do not look at the object in the hand"
    )
    ablate = command(bench, "ndf-ablations", "ndf.bench_ablations", "layers, query scale and demos")
    doubt = command(bench, "ndf-confidence", "ndf.bench_confidence", "right and wrong objects")
    doubt.add_argument("--fit", action="store_true", help="print new weights for the confidence")
    for each in (show, trials, ablate, doubt):
        each.add_argument("--task", required=True, metavar="NAME", help="such as mug-on-rack")
        each.add_argument("--demos", type=_count, default=10)
    for each in (trials, ablate, doubt):
        each.add_argument("--poses", choices=["upright", "resting", "floating"], default="upright")
        each.add_argument("--meshes", type=Path, metavar="DIR", help="default: procedural objects")
        each.add_argument("--sensor", choices=["clean", "stereo"], default="clean")
        each.add_argument("--cameras", choices=["four", "one", "wrist"], default="four")
        each.add_argument("--clutter", type=_seed, default=0, metavar="N", help="other objects")
        each.add_argument("--trials", type=_count, default=100)
        each.add_argument("--seed", type=_seed, default=0)
    for each in (solve, trials, ablate, doubt):
        each.add_argument("--model", type=Path, metavar="FILE", help="in place of the skill's own")
    for each in (train, trials, ablate, doubt):
        each.add_argument("--workers", type=_count, metavar="N", help="default: one for each core")
        each.add_argument("--ray", metavar="ADDRESS", help="use this Ray cluster")
    command(
        bench, "ndf-speed", "ndf.bench_speed", "the solver's speed, against the paper's network"
    )
    tidy = command(
        bench, "knolling", "knolling.bench", "the layout models, and tidying in simulation"
    )
    tidy.add_argument("--trials", type=_count, default=50)
    tidy.add_argument("--seed", type=_seed, default=0)
    tidy.add_argument("--arm", choices=["wx200", "panda"], default="wx200")
    tidy.add_argument("--arm-error", action="store_true", help="put the hand 5 to 8 mm off")
    tidy.add_argument("--scenes", choices=["mixed", "touching", "bulky"], default="mixed")
    tidy.add_argument("--without", choices=["sweep", "separate", "park"], nargs="+", default=[])
    tidy.add_argument("--only-arm", action="store_true", help="skip the layout models")
    tidy.add_argument("--photos", type=Path, metavar="DIR", help="also score the detector on these")
    tidy.add_argument("--layouts", type=Path, metavar="CSV", help="also compare areas with these")
    shown = command(bench, "vpi", "vpi.bench", "residuals and preferences, on rendered sequences")
    mixed = command(bench, "mixed", "vpi.bench_mixed", "all three methods on one table")
    for each, count in ((shown, 100), (mixed, 30)):
        each.add_argument("--trials", type=_count, default=count)
        each.add_argument("--seed", type=_seed, default=0)
    for each in (infer, shown):
        each.add_argument(
            "--endpoint", metavar="URL", help="send the pictures to this language model server"
        )
        each.add_argument("--model", metavar="NAME", help="the model to use there")
        each.add_argument("--timeout", type=_count, default=90, metavar="SECONDS")
    safety = command(bench, "safety", "benches.safety", "stop times, bad commands and faults")
    arms = ["simulator", "widowx", "franka"]
    safety.add_argument("--arms", choices=arms, nargs="+", default=arms)
    parts = ["stops", "commands", "faults"]
    safety.add_argument("--only", choices=parts, nargs="+", default=parts)
    for name, usual in (("--stops", 100), ("--commands", 10_000), ("--faults", 100)):
        safety.add_argument(name, type=_count, default=usual)
    wizard = command(bench, "calibration", "benches.calibration", "the hand-eye wizard's error")
    wizard.add_argument("--trials", type=_count, default=5)
    soak = command(bench, "soak", "benches.soak", "random operator actions in the window")
    soak.add_argument("--minutes", type=_count, default=45, help="default: 45")
    soak.add_argument("--pace-ms", type=_count, default=1000, help="the mean pause; default: 1000")
    speed = command(bench, "speed", "benches.speed", "each command and call, at two sizes")
    fronts = ["commands", "python"]
    speed.add_argument("--only", choices=fronts, nargs="+", default=fronts)
    for each in (safety, wizard, soak):
        each.add_argument("--seed", type=_seed, default=0)
    timed = command(bench, "ui", "bench_ui", "the window's start, frame rate, stalls and memory")
    timed.add_argument("--seed", type=_seed, default=0)
    shots = command(bench, "screens", "bench_screens", "pictures of every workspace and state")
    shots.add_argument("folder", type=Path, metavar="DIR")
    shots.add_argument("--scale", type=int, choices=(1, 2), default=1, help="2 for 200%%")
    workspaces = ["solve", "teach", "prefer", "tidy", "runs", "setup"]
    for each, extra in ((timed, "large"), (shots, "readme")):
        each.add_argument("--only", choices=[*workspaces, extra], nargs="+", default=workspaces)
    take_options.add_commands(command, top, bench, _count, _seed)
    return parser


def main() -> int:
    parser = build_parser()
    arguments, extra = parser.parse_known_args()
    if extra and arguments.handler != "test":
        parser.error(f"unrecognized arguments: {' '.join(extra)}")
    arguments.extra = extra
    # The matrices here are tiny: BLAS threads would only spin, and starve the other processes.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # It clears up as Ctrl-C does.

    from studio.cli.output import Output

    output = Output(getattr(arguments, "json", False))
    try:
        module, _, name = arguments.handler.rpartition(".")
        handler = getattr(import_module(f"studio.cli.{module or 'commands'}"), name)
        code: int = handler(arguments, output)
    except StudioError as error:
        output.fail(str(error))
        return 1
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        return 130
    return code
