"""One function for each command. Each imports what it needs, and returns the exit code."""

import subprocess
import sys
from argparse import Namespace
from dataclasses import asdict
from pathlib import Path

from studio.cli.output import Output
from studio.core.errors import InputError


def window(arguments: Namespace, output: Output) -> int:
    from studio.app.doctor import require_display

    require_display()
    from studio.ui.launch import run_window

    return run_window(arguments.project)


def test(arguments: Namespace, output: Output) -> int:
    root = Path(__file__).resolve().parents[2]
    if not (root / "tests").is_dir():
        raise InputError("The tests are not installed with the package. Run them in a checkout.")
    command = [sys.executable, "-m", "pytest", *arguments.extra]
    return subprocess.run(command, cwd=root, stdout=output.stream, check=False).returncode


def doctor(arguments: Namespace, output: Output) -> int:
    from studio.app.doctor import examine

    findings = examine()
    lines = [
        f"{'ok  ' if f.ok else 'FAIL'}  {f.name}: {f.detail}"
        + ("" if f.ok else f"\n      {f.remedy}")
        for f in findings
    ]
    output.result([asdict(finding) for finding in findings], "\n".join(lines))
    return 0 if all(finding.ok for finding in findings) else 1


def bench_ui(arguments: Namespace, output: Output) -> int:
    from studio.bench.ui import bench_ui

    output.result(bench_ui(arguments.only, arguments.seed))
    return 0


def bench_screens(arguments: Namespace, output: Output) -> int:
    from studio.bench.ui import screenshots

    saved = screenshots(arguments.folder, arguments.only, arguments.scale)
    output.result({"saved": saved}, "\n".join(saved))
    return 0
