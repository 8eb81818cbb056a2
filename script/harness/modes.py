"""The ways in which a Ruby test runs, and the proofs that each took effect."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from .process import TESTS, Failure, Outcome, Ruby, Test

PROBES = TESTS / "modes"
STRESS_FACTOR = 10
# A test with many fibers has all their stacks scanned at each of very many collections.
STRESS_PATIENCE = 5
LEAST_FAILED_GUARDS = 100
COMPACTS = re.compile(rb"GC\.(compact|verify_compaction_references)")


@dataclass(frozen=True)
class Mode:
    name: str
    flags: tuple[str, ...]
    # `boule`, or one of MMTk's plans.
    collector: str = "boule"

    def run(self, ruby: Ruby, program: Path) -> Outcome:
        if "--gc-stress" in self.flags:
            ruby = replace(ruby, timeout=STRESS_PATIENCE * ruby.timeout)
        if self.collector == "boule":
            return ruby.run([*self.flags, program.name], program.parent)
        # By the environment, so that the Rubies which a test starts use it too.
        ruby = ruby.with_environment({"RUBY_GC_LIBRARY": "mmtk", "MMTK_PLAN": self.collector})
        stand_in = ["-r", str(PROBES / "collect_for_compact.rb")] if COMPACTS.search(program.read_bytes()) else []
        return ruby.run([*self.flags, *stand_in, program.name], program.parent)


DEFAULT = Mode("default", ())
INTERPRETED = Mode("interpreted", ("--disable-jit", "--jit-stats"))
EAGER = Mode("eager", ("--jit-eager", "--jit-stats"))
TIERED = Mode("tiered", ("--jit-stress", "--jit-stats"))
STRESS = Mode("stress", ("--jit-stress", "--gc-stress", "--gc-verify"))
FIXED_SLOTS = Mode("fixed-slots", ("--gc-fixed-slots",))
FAILING_GUARDS = Mode("failing-guards", ("--jit-eager", "--jit-fail-guards", "--jit-stats"))
OWN_MODES = (DEFAULT, INTERPRETED, EAGER, TIERED, FAILING_GUARDS, STRESS, FIXED_SLOTS)
IMMIX = Mode("immix", (), "Immix")
STICKY_IMMIX = Mode("sticky-immix", (), "StickyImmix")
MMTK_STRESS = Mode("mmtk-stress", STRESS.flags, "StickyImmix")
MODES = {mode.name: mode for mode in (*OWN_MODES, IMMIX, STICKY_IMMIX, MMTK_STRESS)}


def under_mmtk(modes: list[Mode]) -> list[Mode]:
    """MMTk's modes for a test that has these of Boule's own."""
    plans = [replace(plan, flags=modes[0].flags) for plan in (IMMIX, STICKY_IMMIX)]
    return [*plans, MMTK_STRESS] if STRESS in modes else plans


def compiles(outcome: Outcome) -> int:
    """The compilations that `--jit-stats` reported, by the process and any that it forked."""
    counts = re.findall(r"^jit\.compiles: (\d+)$", outcome.stderr, re.MULTILINE)
    if not counts:
        raise Failure("--jit-stats printed no jit.compiles")
    return sum(map(int, counts))


def expect_interpreted(outcome: Outcome) -> None:
    if count := compiles(outcome):
        raise Failure(f"{count} compilations under --disable-jit")


def probe(ruby: Ruby, flags: tuple[str, ...], program: str) -> Outcome:
    outcome = ruby.run([*flags, program], PROBES)
    outcome.expect_status(0)
    return outcome


def prove_interpreted(ruby: Ruby) -> None:
    expect_interpreted(probe(ruby, INTERPRETED.flags, "hot_loop.rb"))


def prove_eager(ruby: Ruby) -> None:
    if not compiles(probe(ruby, EAGER.flags, "few_calls.rb")):
        raise Failure("nothing was compiled under --jit-eager")


def prove_tiers(ruby: Ruby, flags: tuple[str, ...], program: str) -> None:
    outcome = probe(ruby, (*flags, "--jit-stats"), program)
    thorough = re.search(r"^jit\.thorough_compiles: (\d+)$", outcome.stderr, re.MULTILINE)
    if not thorough or not 0 < int(thorough[1]) < compiles(outcome):
        raise Failure(f"{program} was not compiled quickly and then thoroughly")


def prove_failing_guards(ruby: Ruby) -> None:
    exits = re.search(r"^jit\.exits\.interrupt: (\d+)$", probe(ruby, FAILING_GUARDS.flags, "hot_loop.rb").stderr, re.M)
    if not exits or int(exits[1]) < LEAST_FAILED_GUARDS:
        raise Failure("guards did not fail under --jit-fail-guards")


def collections(ruby: Ruby, mode: Mode) -> tuple[int, int]:
    """How many collections a fixed amount of allocation causes, and how many were verified."""
    output = mode.run(ruby, PROBES / "collections.rb").stdout
    counts = re.fullmatch(rb"(\d+) (\d+)\n", output)
    if not counts:
        raise Failure(f"expected two counts, got {output!r}")
    return int(counts[1]), int(counts[2])


def prove_stress(ruby: Ruby, calm: Mode, mode: Mode) -> None:
    usual, _ = collections(ruby, calm)
    stressed, verified = collections(ruby, mode)
    if stressed < STRESS_FACTOR * max(usual, 1):
        raise Failure(f"{stressed} collections under --gc-stress, against {usual} without")
    if not verified:
        raise Failure("no collection was verified under --gc-verify")


def prove_fixed_slots(ruby: Ruby) -> None:
    for flags, expected in (((), b"embedded\n"), (FIXED_SLOTS.flags, b"spilled from 40\n")):
        probe(ruby, flags, "wide_objects.rb").expect_stdout(expected)


def prove_plan(ruby: Ruby, mode: Mode) -> None:
    mode.run(ruby, PROBES / "plan.rb").expect_stdout(f"mmtk {mode.collector}\n".encode())


def proofs(ruby: Ruby, modes: list[Mode]) -> Iterator[Test]:
    prove: dict[Mode, Callable[[Ruby], None]] = {
        DEFAULT: partial(prove_tiers, flags=DEFAULT.flags, program="until_thorough.rb"),
        INTERPRETED: prove_interpreted,
        TIERED: partial(prove_tiers, flags=TIERED.flags, program="short_loop.rb"),
        EAGER: prove_eager,
        FAILING_GUARDS: prove_failing_guards,
        STRESS: partial(prove_stress, calm=DEFAULT, mode=STRESS),
        FIXED_SLOTS: prove_fixed_slots,
        IMMIX: partial(prove_plan, mode=IMMIX),
        STICKY_IMMIX: partial(prove_plan, mode=STICKY_IMMIX),
        MMTK_STRESS: partial(prove_stress, calm=STICKY_IMMIX, mode=MMTK_STRESS),
    }
    for mode in modes:
        yield Test(f"modes/took_effect [{mode.name}]", partial(prove[mode], ruby))
