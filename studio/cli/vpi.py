"""The preference commands. Each imports what it needs, and returns the exit code."""

from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from studio.cli.output import Output
from studio.core.errors import InputError, StudioError

if TYPE_CHECKING:
    from studio.vpi.covr import Chain
    from studio.vpi.reading import Reading


def _chain(arguments: Namespace) -> "Chain | None":
    if not (arguments.endpoint or arguments.model):
        return None
    from studio.vpi.covr import Chain
    from studio.vpi.endpoint import Endpoint
    from studio.vpi.language import Model

    return Chain(
        Model(Endpoint(arguments.endpoint or "", arguments.model or "", arguments.timeout))
    )


def _item(reading: "Reading", scale: float) -> dict[str, Any]:
    things, residuals = reading.seen.things, []
    for move in reading.seen.residuals:
        source, target = things[move.source], things.get(move.target or 0)
        start, end = (
            [round((part + 0.5) * scale - 0.5, 1) for part in at] for at in (move.start, move.end)
        )
        residuals.append({
            "picture": move.step + 1, "from_px": start, "to_px": end, "source": source.name,
            "target": target and target.name, "relation": move.relation,
            "description": move.description, "source_color": source.colour,
            "source_shape": source.shape, "target_color": target and target.colour,
            "target_shape": target and target.shape,
        })  # fmt: skip
    return {
        "preference": reading.preference or "unclear",
        "confidence": round(reading.odds[reading.preference or reading.leaders[0]], 3),
        "residuals": residuals,
        "probabilities": {name: round(odds, 3) for name, odds in reading.odds.items()},
        "notes": list(reading.seen.notes),
    } | (
        {"words": reading.words, "tokens": reading.tokens}
        if reading.words or reading.tokens
        else {}
    )


def infer(arguments: Namespace, output: Output) -> int:
    from studio.core.preference import Corrections
    from studio.project.folder import Project
    from studio.project.pictures import read_pictures
    from studio.project.sequences import read_labels
    from studio.vpi.reading import Picture
    from studio.vpi.reasoner import Reasoner

    chain, items, texts = _chain(arguments), list[dict[str, Any]](), []
    labels = read_labels(Project(arguments.project)) if arguments.project else ()

    def serve(folder: Path) -> dict[str, Any]:
        (files, scale), reasoner = read_pictures(folder), Reasoner()
        if len(pictures := [Picture(*each) for each in files]) < 2:
            raise InputError(
                f"{folder} holds only one image. A move needs one before and one after it."
            )
        if chain is None:
            return _item(output.job().drain(reasoner.read(pictures, Corrections(), labels)), scale)
        seen, chain.model.tokens = output.job().drain(reasoner.see(pictures)), 0
        return _item(output.job().drain(chain.read(pictures, seen, Corrections(), labels)), scale)

    for folder in output.counted(arguments.folders):
        try:
            item = serve(folder)
            lines = [*(move["description"] for move in item["residuals"]), *item["notes"]]
            lines.append(f"preference: {item['preference']} ({item['confidence']:.2f})")
            lines += [item["words"]] if "words" in item else []
        except StudioError as error:
            item, lines = {"error": str(error)}, [f"error: {error}"]
        items.append({"folder": str(folder)} | item)
        texts.append("\n".join([str(folder), *lines]))
    output.result(items, "\n\n".join(texts))
    return int(any("error" in item for item in items))


def bench(arguments: Namespace, output: Output) -> int:
    from studio.bench.vpi import bench_vpi, language_methods

    chain = _chain(arguments)
    figures = bench_vpi(
        arguments.trials, arguments.seed, language_methods(chain) if chain else {}, output.progress
    )
    output.result(figures | ({"tokens": chain.model.tokens} if chain else {}))
    return 0


def bench_mixed(arguments: Namespace, output: Output) -> int:
    from studio.bench.mixed import bench_mixed

    output.result(bench_mixed(arguments.trials, arguments.seed, output.progress))
    return 0
