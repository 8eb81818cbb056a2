"""Tests of the command line: each table of tests/cli/*.toml is an `Invocation`."""

import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial

from .process import TESTS, Failure, Ruby, Test, excerpt

FOLDER = TESTS / "cli"


@dataclass(frozen=True)
class Invocation:
    """A stream with patterns must contain a match of each. One without must equal `stdout`, or be empty."""

    arguments: list[str]
    environment: dict[str, str] = field(default_factory=dict)
    stdin: str = ""
    address_space_megabytes: int | None = None
    status: int = 0
    stdout: str = ""
    stdout_patterns: list[str] = field(default_factory=list)
    stderr_patterns: list[str] = field(default_factory=list)

    def check(self, ruby: Ruby) -> None:
        ruby = ruby.with_environment(self.environment)
        outcome = ruby.run(self.arguments, FOLDER / "fixtures", self.stdin.encode(), self.address_space_megabytes)
        outcome.expect_status(self.status)
        if self.stdout_patterns:
            expect_matches("stdout", outcome.stdout.decode(errors="backslashreplace"), self.stdout_patterns)
        else:
            outcome.expect_stdout(self.stdout.encode())
        expect_matches("stderr", outcome.stderr, self.stderr_patterns or [r"\A\Z"])


def expect_matches(stream: str, text: str, patterns: list[str]) -> None:
    for pattern in patterns:
        if not re.search(pattern, text, re.MULTILINE):
            raise Failure(f"{stream} does not match /{pattern}/\n{excerpt(text)}")


def invocations(ruby: Ruby) -> Iterator[Test]:
    for path in sorted(FOLDER.glob("*.toml")):
        for name, table in tomllib.loads(path.read_text(encoding="utf-8")).items():
            yield Test(f"cli/{path.stem}/{name}", partial(Invocation(**table).check, ruby))
