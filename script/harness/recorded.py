"""Tests that are a NAME.rb beside the NAME.out recorded from CRuby. Other Ruby files are fixtures.

The outputs in tests/layout and tests/native_gems are Boule's own.
A test whose first line ends in `(modes: A, B)` runs only in those, and under MMTk with the flags of the first.
One whose first line has `(collectors: boule, StickyImmix)` runs only under those.
"""

import re
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from .modes import EAGER, INTERPRETED, MODES, OWN_MODES, Mode, compiles, expect_interpreted, under_mmtk
from .process import TESTS, Failure, Ruby, Test


def marked(program: Path, marker: str, known: list[str]) -> list[str]:
    """The names that the program's first line lists, or else all that are known."""
    first_line = program.read_bytes().partition(b"\n")[0].decode(errors="replace")
    listed = re.search(rf"\({marker}: ([^)]*)\)", first_line)
    names = listed[1].split(", ") if listed else known
    if unknown := [name for name in names if name not in known]:
        sys.exit(f"{program}: {unknown[0]} is none of the {marker} ({', '.join(known)})")
    return names


def modes_of(program: Path) -> list[Mode]:
    modes = [MODES[name] for name in marked(program, "modes", [mode.name for mode in OWN_MODES])]
    collectors = marked(program, "collectors", sorted({mode.collector for mode in MODES.values()}))
    return [mode for mode in (*modes, *under_mmtk(modes)) if mode.collector in collectors]


class RecordedTests:
    def __init__(self, ruby: Ruby) -> None:
        self.ruby = ruby
        self.eager_compiles: list[int] = []

    def find(self, modes: list[Mode]) -> Iterator[Test]:
        for recording in sorted(TESTS.rglob("*.out")):
            program = recording.with_suffix(".rb")
            for mode in (mode for mode in modes_of(program) if MODES[mode.name] in modes):
                yield Test(f"{program.relative_to(TESTS)} [{mode.name}]", partial(self.check, program, mode))

    def check(self, program: Path, mode: Mode) -> None:
        outcome = mode.run(self.ruby, program)
        outcome.expect_status(0)
        outcome.expect_stdout(program.with_suffix(".out").read_bytes())
        if mode == INTERPRETED:
            expect_interpreted(outcome)
        elif mode == EAGER:
            self.eager_compiles.append(compiles(outcome))

    def expect_some_compiled(self) -> None:
        if not any(self.eager_compiles):
            raise Failure("no test compiled anything under --jit-eager")
