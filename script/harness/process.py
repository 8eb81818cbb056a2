"""Runs the Ruby under test, and compares what it printed."""

import difflib
import os
import signal
import subprocess
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

TESTS = Path(__file__).resolve().parents[2] / "tests"
REPORTED_LINES = 20
UNINHERITED = ("RUBYOPT", "RUBYLIB", "RUBY_GC_LIBRARY", "MMTK_PLAN")


class Failure(Exception):
    """Why a test failed."""


@dataclass(frozen=True)
class Test:
    name: str
    check: Callable[[], None]


@dataclass(frozen=True)
class Outcome:
    status: int
    stdout: bytes
    stderr: str

    def expect_status(self, expected: int) -> None:
        if self.status != expected:
            ending = f"signal {-self.status}" if self.status < 0 else f"status {self.status}"
            raise Failure(f"{ending}, expected status {expected}\n{excerpt(self.stderr)}")

    def expect_stdout(self, expected: bytes) -> None:
        if self.stdout != expected:
            diff = difflib.unified_diff(lines(expected), lines(self.stdout), "expected", "actual", n=1)
            raise Failure(f"different output\n{excerpt(''.join(diff))}")


@dataclass(frozen=True)
class Ruby:
    binary: Path
    timeout: float
    environment: Mapping[str, str] = field(default_factory=dict)

    def with_environment(self, environment: Mapping[str, str]) -> "Ruby":
        return replace(self, environment=environment)

    def run(self, arguments: Sequence[str], folder: Path, stdin: bytes = b"", megabytes: int | None = None) -> Outcome:
        """`megabytes` limits the address space."""
        limit = ["sh", "-c", f'ulimit -v {megabytes * 1024} && exec "$@"', "sh"] if megabytes else []
        environment = {name: value for name, value in os.environ.items() if name not in UNINHERITED}
        with subprocess.Popen(
            [*limit, str(self.binary), *arguments],
            cwd=folder,
            env=environment | {"LANG": "C.UTF-8", "LC_ALL": "C.UTF-8", **self.environment},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,
        ) as process:
            try:
                stdout, stderr = process.communicate(stdin, self.timeout)
            except subprocess.TimeoutExpired:
                # The whole group, so that a test's forked children go with it.
                os.killpg(process.pid, signal.SIGKILL)
                raise Failure(f"no answer in {self.timeout:g} s") from None
        return Outcome(process.returncode, stdout, stderr.decode(errors="backslashreplace"))


def lines(output: bytes) -> list[str]:
    return output.decode(errors="backslashreplace").splitlines(keepends=True)


def excerpt(text: str) -> str:
    return "\n".join(line[:200] for line in text.splitlines()[:REPORTED_LINES])
