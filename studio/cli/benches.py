"""The benchmarks that belong to no one method. Each imports what it needs."""

from argparse import Namespace

from studio.cli.output import Output, table


def safety(arguments: Namespace, output: Output) -> int:
    from studio.bench.safety import bench_safety

    sizes = arguments.stops, arguments.commands, arguments.faults
    chosen = arguments.arms, arguments.only
    output.result(bench_safety(*chosen, *sizes, arguments.seed, output.progress))
    return 0


def calibration(arguments: Namespace, output: Output) -> int:
    from studio.bench.calibration import bench_calibration

    output.result(bench_calibration(arguments.trials, arguments.seed, output.progress))
    return 0


def soak(arguments: Namespace, output: Output) -> int:
    from studio.bench.soak import bench_soak

    figures = bench_soak(
        arguments.minutes, arguments.seed, arguments.pace_ms / 1000, output.progress
    )
    output.result(figures)
    return 0 if figures["passed"] else 1


def speed(arguments: Namespace, output: Output) -> int:
    from studio.bench.speed import bench_speed

    rows = bench_speed(arguments.only, output.progress)
    output.result(rows, table(rows))
    return 0
