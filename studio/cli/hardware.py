"""The benchmarks of safety and calibration. Each imports what it needs."""

from argparse import Namespace

from studio.cli.output import Output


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
