"""Writes a pip constraint for each lower bound in pyproject.toml, which holds it to that release."""

import re
import sys
import tomllib
from pathlib import Path

project = tomllib.loads(Path("pyproject.toml").read_text(encoding="utf-8"))["project"]
extras = project["optional-dependencies"]
for_users = [need for name in extras.keys() - {"dev", "test"} for need in extras[name]]
for requirement in sorted({*project["dependencies"], *for_users}):
    if bound := re.match(r"([\w.-]+)(?:\[.*\])?>=([\w.]+)", requirement):
        sys.stdout.write(f"{bound[1]}=={bound[2]}\n")
    elif not requirement.startswith("parvec["):
        sys.exit(f"{requirement} has no lower bound")
