"""The knolling commands. Each imports what it needs, and returns the exit code."""

from argparse import Namespace
from collections.abc import Callable, Sequence
from math import degrees
from pathlib import Path
from typing import Any

from studio.cli.output import Output, table
from studio.core.errors import InputError, StudioError

Item = dict[str, Any]


def _for_each(
    paths: Sequence[Path],
    serve: Callable[[Path], Item],
    rows: Callable[[Item], Item],
    output: Output,
) -> int:
    """`rows` flattens one of an item's objects, for the plain table."""
    items, texts = list[Item](), []
    for path in output.counted(paths):
        try:
            items.append({"file": str(path)} | serve(path))
            texts.append(
                f"{path}\n{table([rows(each) for each in items[-1]['objects']]) or 'No objects.'}"
            )
        except StudioError as error:
            items.append({"file": str(path), "error": str(error)})
            texts.append(f"{path}\nerror: {error}")
    output.result(items, "\n\n".join(texts))
    return int(any("error" in item for item in items))


def detect(arguments: Namespace, output: Output) -> int:
    from studio.app.tidy_compute import detector
    from studio.core.rect import Rect
    from studio.project.images import read_image

    def serve(path: Path) -> Item:
        (image, scale), objects = read_image(path), []
        for found in detector().detect(image):
            quad = (found.quad + 0.5) * scale - 0.5
            rect = Rect.fit(quad)
            objects.append({
                "corners_px": quad.round(2).tolist(), "confidence": round(found.confidence, 3),
                "form": found.form, "x_px": round(rect.x, 1), "y_px": round(rect.y, 1),
                "length_px": round(rect.length, 1), "width_px": round(rect.width, 1),
                "yaw_deg": round(degrees(rect.yaw), 1),
            })  # fmt: skip
        return {"objects": objects}

    return _for_each(
        arguments.images,
        serve,
        lambda each: {k: v for k, v in each.items() if k != "corners_px"},
        output,
    )


def knoll(arguments: Namespace, output: Output) -> int:
    import numpy as np

    from studio.app.tidy_compute import layout_model
    from studio.core.piece import Tabletop
    from studio.knolling.wishes import Wishes, check_count
    from studio.project.drawings import export_layout
    from studio.project.records import LayoutRecord
    from studio.project.sizes import read_sizes

    if arguments.export and (len(arguments.files) > 1 or arguments.export.exists()):
        raise InputError(
            "--export takes one size file, and the name of a file that does not exist yet."
        )
    wishes, size = (
        Wishes(arguments.order, arguments.gap_mm / 1000),
        np.array(arguments.table_mm) / 1000,
    )

    def serve(path: Path) -> Item:
        names, pieces = zip(*read_sizes(path), strict=True)
        check_count(len(pieces))  # before torch is loaded
        from studio.knolling.layout import lay_out

        layout = lay_out(layout_model(), top := Tabletop(pieces, size), wishes)[0]
        if arguments.export:
            export_layout(
                LayoutRecord.of(path.stem, top, layout.targets, wishes.gap), arguments.export
            )
        objects = [
            {
                "name": name, "x_mm": round(1000 * rect.x, 6), "y_mm": round(1000 * rect.y, 6),
                "yaw_deg": round(degrees(rect.yaw)), "length_mm": round(1000 * rect.length, 6),
                "width_mm": round(1000 * rect.width, 6),
            }
            for name, rect in zip(names, (layout.targets[p.name] for p in pieces), strict=True)
        ]  # fmt: skip
        return {"objects": objects, "extent_mm": (1000 * layout.extent).round(3).tolist()}

    return _for_each(arguments.files, serve, dict, output)


def train(arguments: Namespace, output: Output) -> int:
    if arguments.out.exists():
        raise InputError(f"{arguments.out} exists already. Name a new file, or delete that one.")
    from studio.app.training import train_detector, train_layout

    if "pictures" in arguments:
        lines = train_detector(arguments.out, arguments.pictures, arguments.steps, arguments.seed)
    else:
        lines = train_layout(arguments.out, arguments.model, arguments.steps, arguments.seed)
    for line in lines:
        output.progress(line)
    output.result({"model": str(arguments.out), "final": line})
    return 0


def bench(arguments: Namespace, output: Output) -> int:
    import torch

    from studio.bench.layouts import bench_area, bench_models
    from studio.bench.photos import bench_photos
    from studio.bench.tidying import Conditions, bench_tidying

    torch.set_num_threads(1)  # as in the window
    figures: Item = {"seed": arguments.seed}
    if not arguments.only_arm:
        output.progress("Scoring the layout models")
        figures |= bench_models(arguments.seed)
    for key, measure in (("layouts", bench_area), ("photos", bench_photos)):
        if path := getattr(arguments, key):
            try:
                figures[key] = measure(path)
            except (OSError, ValueError, KeyError) as error:
                raise InputError(f"{path} cannot be used for --{key}: {error}") from error
    conditions = Conditions(
        f"{arguments.arm}-table", arguments.scenes, arguments.arm_error, tuple(arguments.without)
    )
    output.result(
        figures | bench_tidying(conditions, arguments.trials, arguments.seed, output.progress)
    )
    return 0
