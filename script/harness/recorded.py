"""Tests that are a NAME.rb beside the NAME.out recorded from CRuby. Other Ruby files are fixtures.

The outputs in tests/layout and tests/native_gems are Boule's own.
A test whose first line ends in `(modes: A, B)` runs only in those.
"""

import re
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from .modes import EAGER, INTERPRETED, MODES, Mode, compiles, expect_interpreted
from .process import TESTS, Failure, Ruby, Test


def modes_of(program: Path) -> list[Mode]:
    first_line = program.read_bytes().partition(b"\n")[0].decode(errors="replace")
    listed = re.search(r"\(modes: (.*)\)$", first_line)
    names = listed[1].split(", ") if listed else list(MODES)
    if unknown := [name for name in names if name not in MODES]:
        sys.exit(f"{program}: no mode is called {unknown[0]}")
    return [MODES[name] for name in names]


class RecordedTests:
    def __init__(self, ruby: Ruby) -> None:
        self.ruby = ruby
        self.eager_compiles: list[int] = []

    def find(self, modes: list[Mode]) -> Iterator[Test]:
        for recording in sorted(TESTS.rglob("*.out")):
            program = recording.with_suffix(".rb")
            for mode in (mode for mode in modes_of(program) if mode in modes):
                yield Test(f"{program.relative_to(TESTS)} [{mode.name}]", partial(self.check, program, mode))

    def check(self, program: Path, mode: Mode) -> None:
        outcome = self.ruby.run([*mode.flags, program.name], program.parent)
        outcome.expect_status(0)
        outcome.expect_stdout(program.with_suffix(".out").read_bytes())
        if mode == INTERPRETED:
            expect_interpreted(outcome)
        elif mode == EAGER:
            self.eager_compiles.append(compiles(outcome))

    def expect_some_compiled(self) -> None:
        if not any(self.eager_compiles):
            raise Failure("no test compiled anything under --jit-eager")
