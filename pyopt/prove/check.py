"""The way into the prover."""

from __future__ import annotations

import z3

from pyopt.ir import Module
from pyopt.prove.bounded.search import BoundedCheck
from pyopt.prove.lockstep.induction import proves_in_lock_step
from pyopt.prove.snapshot import Snapshot
from pyopt.prove.verdict import Deadline, NotModelled, OutOfTime, Verdict


def check_refinement(
    module: Module,
    source: Snapshot,
    target: Snapshot,
    timeout: float = 10.0,
    *,
    is_alone: bool = True,
) -> Verdict:
    """Whether `target` may replace `source`. Both use the module's globals as they are now.

    Without `is_alone`, the change may rest on knowledge of the whole module, so a counterexample
    that the rest of the module might rule out does not count.
    """
    if source.type is not target.type:
        return Verdict("unknown", "the two functions have different types")
    deadline, bounded = Deadline(timeout), BoundedCheck(module, source, target, is_alone)
    try:
        if proves_in_lock_step(module, source, target, deadline):
            return Verdict("proved")
        return bounded.run(deadline)
    except NotModelled as error:
        return Verdict("unknown", str(error))
    except OutOfTime:
        reason = f"no answer within {timeout:g} s"
        return Verdict("unknown", f"{reason}; {bounded.progress}" if bounded.progress else reason)
    except (RecursionError, MemoryError):
        return Verdict("unknown", "the functions are too large to encode")
    except (z3.Z3Exception, IndexError, ValueError) as error:
        # The verifier leaves the signatures of intrinsics and the contents of metadata to LLVM.
        return Verdict("unknown", f"the functions cannot be encoded: {error}")
