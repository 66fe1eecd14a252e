"""Fails if strace saw a write outside the project and the user's folders. For `.ci/installed`."""

import os
import pwd
import re
import sys
from collections import Counter
from pathlib import Path

WRITES = re.compile(
    r"\d+ +(open\w*\(.*O_(WRONLY|RDWR|CREAT|TRUNC)|creat|mkdir|mknod|rename|(sym)?link|unlink|rmdir"
    r"|truncate|f?chmod|[fl]?chown|utime)"
)
PATH = re.compile(r'(?:<([^>]*)>, )?"([^"]*)"')

user, bytecode = map(Path, sys.argv[1:])
kept = [user / "project", *(user / "home" / name for name in (".config", ".cache", ".local"))]
# Mesa finds the user's cache by the password file, whatever HOME says.
shaders = Path(pwd.getpwuid(os.getuid()).pw_dir, ".cache", "mesa_shader_cache")
places, strays = Counter(), set()
for line in filter(WRITES.match, (user / "trace").read_text(errors="replace").splitlines()):
    named = PATH.findall(line)
    for folder, name in named[-1:] if "link" in line.partition("(")[0] else named:
        path = Path(os.path.normpath(Path(folder or user / "start", name)))
        if any(map(path.is_relative_to, (bytecode, shaders))) or path.parts[1] in ("dev", "proc"):
            continue  # Python's own compiled modules; devices and shared memory
        if any(map(path.is_relative_to, kept)):
            parts = path.relative_to(user).parts
            places["/".join(parts[: {"project": 1}.get(parts[0], 3 + (".local" in parts))])] += 1
        elif not path.is_relative_to(user / "tmp") or path.exists():
            strays.add(str(path))
print("Written:", ", ".join(sorted(places)))
if "project" not in places:
    sys.exit("The trace shows no write to the project, so it cannot be trusted.")
if strays:
    sys.exit("Also written, or left among the temporary files:\n" + "\n".join(sorted(strays)))
