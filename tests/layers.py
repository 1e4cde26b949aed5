#!/usr/bin/env python3
"""Prints each crate's top-level modules from the bottom up, and fails if any import each other in a circle.

Usage: tests/layers.py SRC... Unit tests may import anything.
"""

import re
import sys
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import Path


def code_of(file: Path) -> str:
    return re.sub(r"//.*", "", file.read_text()).split("#[cfg(test)]\nmod tests {")[0]


def first_names(path: str) -> Iterator[str]:
    """The first segment of a path, or of each path in a group."""
    depth, is_first = 0, True
    for token in re.findall(r"\w+(?:::)?|[{},]", path):
        depth += (token == "{") - (token == "}")
        if token in "{,":
            is_first = depth == 1
        elif is_first and token != "}":
            is_first = False
            yield token


def imports(source: Path) -> dict[str, set[str]]:
    graph: dict[str, set[str]] = {entry.stem: set() for entry in source.iterdir() if entry.stem != "lib"}
    exports = re.findall(r"^pub use (\w+)::([^;]*);", code_of(source / "lib.rs"), re.MULTILINE)
    homes = {name: module for module, names in exports for name in re.findall(r"\w+", names)}
    for file in source.rglob("*.rs"):
        parts = [part for part in file.relative_to(source).with_suffix("").parts if part != "mod"]
        if parts[0] == "lib" or parts[-1] in ("tests", "mock"):
            continue
        root = f"(?:crate::|(?:super::){{{len(parts)}}})"
        for path in re.findall(root + r"(\{[^;]*;|\w+(?:::)?)", code_of(file)):
            for name in first_names(path):
                module = homes.get(name, name.removesuffix("::"))
                if module in graph and module != parts[0]:
                    graph[parts[0]].add(module)
    return graph


def main() -> None:
    for source in map(Path, sys.argv[1:]):
        graph = {module: sorted(used) for module, used in sorted(imports(source).items())}
        try:
            print(f"{source}:", *TopologicalSorter(graph).static_order())
        except CycleError as error:
            sys.exit(f"{source}: each of these is imported by the next: {', '.join(error.args[1])}")


if __name__ == "__main__":
    main()
