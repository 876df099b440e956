"""A pipeline as the runner takes it: a list of stages, each a list of steps."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TypeGuard

from pyopt.llvm.nesting import LLVMStep, spell_steps
from pyopt.pass_api.definition import Pass


class OwnStep:
    """A pass that runs in this process, built in or from a plugin, with its options."""

    def __init__(self, definition: Pass, options: dict[str, object], text: str) -> None:
        self.definition, self.options, self.text = definition, options, text
        self.name = definition.name
        # Whether it looks at one function at a time.
        self.is_local = definition.level != "module"


Step = OwnStep | LLVMStep
# A stage is one module pass, or function passes that all run on one function before the next, or
# neighbouring passes of LLVM's.
Stage = list[OwnStep] | list[LLVMStep]
Pipeline = list[Stage]


def is_llvm_stage(stage: Stage) -> TypeGuard[list[LLVMStep]]:
    return isinstance(stage[0], LLVMStep)


def is_own_stage(stage: Stage) -> TypeGuard[list[OwnStep]]:
    return isinstance(stage[0], OwnStep)


def steps_of(pipeline: Pipeline) -> Iterator[Step]:
    for stage in pipeline:
        yield from stage


def spell_pipeline(pipeline: Pipeline) -> str:
    """Text that names the same pipeline, and shows its stages."""
    return ",".join(map(_spell_stage, pipeline))


def _spell_stage(stage: Stage) -> str:
    if is_llvm_stage(stage):
        return f"llvm({spell_steps(stage)})"
    passes = ",".join(step.text for step in stage)
    return f"function({passes})" if stage[0].is_local else passes
