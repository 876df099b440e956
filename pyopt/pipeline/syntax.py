"""Turns the text of a pipeline into stages, and decides whose pass each name means.

A name means pyopt's pass if there is one, and otherwise LLVM's. Inside `llvm(...)` it always means
LLVM's. LLVM is asked about its passes only when a name calls for that.

As in `opt`, the first pass of the text sets a level, and the passes that follow share its adaptor
for as long as they fit: `instcombine,gvn` is `function(instcombine,gvn)`. Where `opt` would refuse
a pass that does not fit, pyopt goes on at the level of the module.
"""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

from pyopt.diagnostics import PyoptError, did_you_mean, shorten
from pyopt.llvm.nesting import (
    ADAPTOR_LEVELS,
    Adaptor,
    Chain,
    Level,
    LLVMStep,
    can_hold,
    extended,
    level_of_chain,
)
from pyopt.llvm.options import DEFAULT_OPTIONS, LLVMOptions
from pyopt.llvm.pipeline_text import Element, parse_elements
from pyopt.pass_api.definition import Pass
from pyopt.pipeline.defaults import PIPELINES
from pyopt.pipeline.registry import find_pass
from pyopt.pipeline.steps import OwnStep, Pipeline, is_llvm_stage, is_own_stage

if TYPE_CHECKING:
    from pyopt.pipeline.llvm_names import LLVMNames

# Groups that only LLVM can run, and the level of the passes that each holds.
_LLVM_GROUPS = {
    "coro-cond": Level.MODULE,
    "devirt": Level.CGSCC,
    "machine-function": Level.FUNCTION,
    "repeat": Level.MODULE,
}
_GROUPS = ("llvm", "module", *ADAPTOR_LEVELS, *_LLVM_GROUPS)


def parse_pipeline(text: str, llvm_options: LLVMOptions = DEFAULT_OPTIONS) -> Pipeline:
    builder = _StageBuilder(llvm_options)
    for element in parse_elements(text):
        builder.add(element, None, in_llvm=False)
    return builder.stages


class _StageBuilder:
    """Takes elements in order. A `chain` is that of the enclosing groups, or None outside any."""

    def __init__(self, llvm_options: LLVMOptions) -> None:
        self.stages: Pipeline = []
        self._llvm_options = llvm_options
        # The adaptors that the first pass of the text implied; None before that pass.
        self._leading: Chain | None = None
        # The outermost function adaptor of the last stage, if more passes may join that stage.
        self._open: Adaptor | None = None

    @cached_property
    def _llvm(self) -> LLVMNames:
        from pyopt.pipeline.llvm_names import LLVMNames

        return LLVMNames(self._llvm_options)

    def add(self, element: Element, chain: Chain | None, in_llvm: bool) -> None:
        if element.children:
            self._add_group(element, chain, in_llvm)
        elif in_llvm or not self._is_own(element):
            level = self._llvm.level_of(element, in_llvm)
            self._add_llvm_step(element, self._place(chain, level, element.name))
        elif element.head in PIPELINES:
            self.stages += parse_pipeline(PIPELINES[element.head])
            self._check_module_level(element, chain)
            self._leading, self._open = (), None
        else:
            self._add_own_step(element, chain)

    def _add_group(self, group: Element, chain: Chain | None, in_llvm: bool) -> None:
        if group.name not in _GROUPS:
            hint = did_you_mean(group.name, _GROUPS)
            raise PyoptError(f"'{shorten(group.name)}' cannot hold other passes{hint}")
        if group.name == "llvm":
            in_llvm = True
        elif group.name == "module":
            chain = chain or self._place(chain, Level.MODULE)
        elif self._is_run_whole(group, in_llvm):
            for leaf in group.leaves:
                self._llvm.level_of(leaf, in_llvm)
            self._add_llvm_step(group, self._around(group, chain))
            return
        else:
            chain = (*self._around(group, chain), Adaptor(group.name, group.head))
        for child in group.children:
            self.add(child, chain, in_llvm)

    def _is_run_whole(self, group: Element, in_llvm: bool) -> bool:
        """Whether a group is one step. Its passes take turns, so they cannot be run apart."""
        own = [] if in_llvm else self._own_passes(group)
        if group.name in _LLVM_GROUPS:
            if own:
                raise PyoptError(
                    f"'{own[0].head}' is pyopt's pass, which '{group.name}(...)' cannot hold;"
                    f" for LLVM's, write llvm({shorten(group)})"
                )
            return True
        return group.name != "function" and not own and len(group.leaves) > 1

    def _own_passes(self, element: Element) -> list[Element]:
        if not element.children:
            return [element] if self._is_own(element) else []
        children = () if element.name == "llvm" else element.children
        return [own for child in children for own in self._own_passes(child)]

    def _around(self, group: Element, chain: Chain | None) -> Chain:
        """The adaptors that must enclose a group."""
        if group.name in _LLVM_GROUPS:
            return self._place(chain, _LLVM_GROUPS[group.name])
        inner = ADAPTOR_LEVELS[group.name]
        if inner == Level.LOOP:
            return self._place(chain, Level.FUNCTION)
        if chain is None and self._leading and level_of_chain(self._leading) <= inner:
            return self._leading
        return self._place(chain, Level.MODULE)

    def _place(self, chain: Chain | None, level: Level, name: str = "") -> Chain:
        """The adaptors for the next pass, with those that the text leaves implied."""
        if chain is not None:
            return extended(chain, level, name)
        if self._leading is None:
            self._leading = extended((), level, name)
        elif not can_hold(self._leading, level, name):
            self._leading = ()
        return extended(self._leading, level, name)

    def _add_llvm_step(self, element: Element, chain: Chain) -> None:
        step = LLVMStep(_without_llvm_groups(element), chain)
        if self.stages and is_llvm_stage(last := self.stages[-1]):
            last.append(step)
        else:
            self.stages.append([step])
        self._open = None

    def _add_own_step(self, element: Element, chain: Chain | None) -> None:
        step = self._own_step(element)
        adaptor = None
        if step.is_local:
            chain = self._place(chain, Level.FUNCTION)
            adaptor = next(each for each in chain if each.level == Level.FUNCTION)
        elif step.name != "verify":
            self._check_module_level(element, chain)
            self._place(chain, Level.MODULE)
        if adaptor is not None and adaptor is self._open and is_own_stage(last := self.stages[-1]):
            last.append(step)
        else:
            self.stages.append([step])
        self._open = adaptor

    def _check_module_level(self, element: Element, chain: Chain | None) -> None:
        for adaptor in reversed(chain or ()):
            if adaptor.level >= Level.FUNCTION:
                group = f"{adaptor.head}(...)"
                raise PyoptError(f"'{element.name}' is a module pass; it cannot be in '{group}'")

    def _is_own(self, element: Element) -> bool:
        if element.head in PIPELINES or _find_own(element):
            return True
        self._llvm.load_installed_passes(element.name)
        return _find_own(element) is not None

    def _own_step(self, element: Element) -> OwnStep:
        definition = _find_own(element)
        assert definition is not None
        # In `print<loops>` the brackets are part of the name.
        given = "" if definition.name == element.head else element.options
        if definition.is_built_in and not given:
            # No built-in pass requires an option, so a plain run need not read any signature.
            return OwnStep(definition, {}, element.head)
        from pyopt.pipeline.options import parse_options

        try:
            return OwnStep(definition, parse_options(definition, given), element.head)
        except PyoptError as error:
            raise self._llvm.with_advice_on_namesake(error, element) from None


def _without_llvm_groups(element: Element) -> Element:
    """The element with each `llvm(...)` inside it replaced by what that holds."""
    children: list[Element] = []
    for child in map(_without_llvm_groups, element.children):
        children += child.children if child.name == "llvm" else [child]
    return element._replace(children=tuple(children))


def _find_own(element: Element) -> Pass | None:
    # `verify<domtree>` is a name of LLVM's, and not pyopt's `verify` with an option.
    if element.name == "verify":
        return find_pass(element.head)
    return find_pass(element.head) or find_pass(element.name)
