"""Tests that are a NAME.rb beside the NAME.out recorded from CRuby. Other Ruby files are fixtures."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from .modes import EAGER, INTERPRETED, Mode, compiles, expect_interpreted
from .process import TESTS, Failure, Ruby, Test


class RecordedTests:
    def __init__(self, ruby: Ruby) -> None:
        self.ruby = ruby
        self.eager_compiles: list[int] = []

    def find(self, modes: list[Mode]) -> Iterator[Test]:
        for recording in sorted(TESTS.rglob("*.out")):
            program = recording.with_suffix(".rb")
            for mode in modes:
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
