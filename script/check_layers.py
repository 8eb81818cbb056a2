#!/usr/bin/env python3
"""Fails if modules import each other in a circle that is not listed here, or a listed circle is gone."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

CRATES = Path(__file__).resolve().parent.parent / "crates"

# Each module whose children are checked, and the circles allowed among those, by their one subject.
ALLOWED: dict[str, dict[str, set[str]]] = {
    "text": {},
    "core": {},
    "core::collections": {},
    "core::formats": {},
    "core::memory": {"the collector": {"gc", "object_space"}},
    "core::numbers": {"arithmetic": {"integer", "numeric"}},
    "core::objects": {},
    "core::protocol": {},
    "core::strings": {"Strings": {"encoding", "regexp", "string", "symbol"}},
    "system": {"what runs, and what interrupts it": {"fiber", "signal", "thread"}},
    "vm": {
        "code, and where it runs": {"class", "code", "frame"},
        "passing between the tiers": {"compiled", "interpreter"},
    },
}

# The owners hold every layer's tables, and every layer is handed a `Vm`. That one name is not counted.
HANDED_TO_ALL = {("Vm",)}

NOT_CODE = re.compile(r"""//[^\n]*|\bb?r(#*)".*?"\1|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])'""", re.DOTALL)
TOKEN = re.compile(r"\w+|::|\S")

RustPath = tuple[str, ...]
# For each module, those that it imports, each with a file that does so.
Graph = dict[str, dict[str, Path]]


def tokens_of(file: Path) -> list[str]:
    return TOKEN.findall(NOT_CODE.sub(" ", file.read_text(encoding="utf-8")))


def expand(tokens: list[str], start: int, prefix: RustPath = ()) -> tuple[list[RustPath], int]:
    """The paths in the path or tree of paths at `start`, and the position after it."""
    at = start
    while tokens[at] != "{":
        prefix += (tokens[at],)
        if tokens[at + 1] != "::":
            return [prefix], at + (3 if tokens[at + 1] == "as" else 1)
        at += 2
    paths: list[RustPath] = []
    at += 1
    while tokens[at] != "}":
        inner, at = expand(tokens, at, prefix)
        paths += inner
        at += tokens[at] == ","
    return paths, at + 1


def paths_in(file: Path, module: RustPath) -> Iterator[RustPath]:
    """Each `crate::` and `super::` path in a module's file, from the crate's root."""
    tokens = tokens_of(file)
    for at, token in enumerate(tokens):
        if token in ("crate", "super") and tokens[at + 1] == "::" and tokens[at - 1] != "::":
            for path in expand(tokens, at)[0]:
                ups = path.count("super")
                yield module[: max(len(module) - ups, 0)] + path[ups:] if ups else path[1:]


def owners_of_names(folder: Path) -> dict[str, str]:
    """The child module that each name in a folder's module stands for: itself, or the one it is imported from."""
    tokens = tokens_of(folder / ("lib.rs" if folder.name == "src" else "mod.rs"))
    children = {tokens[at + 1] for at, token in enumerate(tokens) if token == "mod"}
    imported = [path for at, token in enumerate(tokens) if token == "use" for path in expand(tokens, at + 1)[0]]
    return {path[-1]: path[0] for path in imported if path[0] in children} | {child: child for child in children}


def imports_among_children(parent: str) -> Graph:
    crate, *scope = parent.split("::")
    source, depth = CRATES / crate / "src", len(scope)
    folder = source.joinpath(*scope)
    owners = owners_of_names(folder)
    graph: Graph = {child: {} for child in owners.values()}
    for file in sorted(folder.rglob("*.rs")):
        module = file.relative_to(source).with_suffix("").parts
        module = module[:-1] if module[-1] in ("mod", "lib") else module
        if len(module) == depth:
            continue
        for path in paths_in(file, module):
            if path in HANDED_TO_ALL:
                continue
            if len(path) > depth and list(path[:depth]) == scope and path[depth] in owners:
                graph[module[depth]].setdefault(owners[path[depth]], file)
    return graph


def reached_from(graph: Graph, start: str) -> set[str]:
    reached, pending = {start}, [start]
    while pending:
        found = graph[pending.pop()].keys() - reached
        reached |= found
        pending += found
    return reached


def circles(graph: Graph) -> list[set[str]]:
    """The largest sets of modules in which each reaches all the others."""
    reach = {module: reached_from(graph, module) for module in graph}
    groups = {frozenset(other for other in reach[module] if module in reach[other]) for module in graph}
    return [set(group) for group in sorted(groups, key=min) if len(group) > 1]


def problems(parent: str, allowed: dict[str, set[str]]) -> Iterator[str]:
    graph = imports_among_children(parent)
    found = circles(graph)
    for circle in found:
        if circle not in allowed.values():
            yield f"{parent}: these import each other in a circle: {', '.join(sorted(circle))}"
            for module in sorted(circle):
                for other in sorted(circle & graph[module].keys() - {module}):
                    yield f"  {module} -> {other} in {graph[module][other].relative_to(CRATES.parent)}"
    for subject, circle in allowed.items():
        if circle not in found:
            yield f"{parent}: the circle listed as {subject!r} has changed or is gone"


def main() -> int:
    report = [line for parent, allowed in ALLOWED.items() for line in problems(parent, allowed)]
    for line in report:
        print(line, file=sys.stderr)
    return 1 if report else 0


if __name__ == "__main__":
    sys.exit(main())
