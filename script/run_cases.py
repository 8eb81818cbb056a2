#!/usr/bin/env python3
"""Runs the tests under tests/ against a built Boule: each Ruby test in every mode, and the command line's.

script/run_cases.py
script/run_cases.py --ruby target/quick/boule --mode interpreted language/ cli/
"""

import argparse
import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from textwrap import indent

if sys.version_info < (3, 11):  # noqa: UP036
    sys.exit("run_cases.py needs Python 3.11 or later")

from harness.command_line import invocations
from harness.modes import MODES, proofs
from harness.process import TESTS, Failure, Ruby, Test
from harness.recorded import RecordedTests


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("filters", nargs="*", help="run only the tests whose names contain one of these")
    parser.add_argument("--ruby", default=str(TESTS.parent / "target/release/boule"), help="the binary to test")
    parser.add_argument("--mode", action="append", choices=MODES, help="run in this mode only (repeatable)")
    parser.add_argument("--jobs", type=int, default=2, help="tests at a time (default: %(default)s)")
    parser.add_argument(
        "--timeout", type=float, default=60, help="seconds for one test, and more under stress (default: %(default)s)"
    )
    options = parser.parse_intermixed_args()
    if options.jobs < 1:
        parser.error("--jobs must be at least 1")
    return options


def passes(test: Test) -> bool:
    try:
        test.check()
    except (Failure, OSError) as failure:
        print(f"FAIL {test.name}\n{indent(str(failure).rstrip(), '    ')}\n", end="", flush=True)
        return False
    return True


def main() -> int:
    options = parse_options()
    binary = shutil.which(options.ruby) or sys.exit(f"{options.ruby} not found: `cargo build --release` builds it")
    ruby = Ruby(Path(os.path.abspath(binary)), options.timeout)
    modes = [MODES[name] for name in options.mode or MODES]
    filters = [text.removeprefix("tests/") for text in options.filters]

    recorded = RecordedTests(ruby)
    tests = [*proofs(ruby, modes), *invocations(ruby), *recorded.find(modes)]
    if filters:
        tests = [test for test in tests if any(text in test.name for text in filters)]
    if not tests:
        sys.exit("no test matches")

    with ThreadPoolExecutor(options.jobs) as pool:
        results = list(pool.map(passes, tests))
    # A few tests picked by a filter may rightly have nothing to compile.
    if recorded.eager_compiles and not filters:
        results.append(passes(Test("modes/tests_were_compiled [eager]", recorded.expect_some_compiled)))

    print(f"{results.count(True)} passed, {results.count(False)} failed")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
