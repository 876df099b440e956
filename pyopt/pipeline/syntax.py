"""Pipeline text: `a,function(b),c<x;k=v>`."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from pyopt.diagnostics import PyoptError, did_you_mean, shorten
from pyopt.pass_api.definition import Pass
from pyopt.pipeline.defaults import PIPELINES
from pyopt.pipeline.registry import find_pass, pass_names

_ELEMENT = re.compile(r"([^\s,()<>]+)(?:<([^<>]*)>)?(\()?")
_GROUPS = ("module", "cgscc", "function")


class Step(NamedTuple):
    """One pass with its options."""

    definition: Pass
    options: dict[str, object]
    text: str

    @property
    def name(self) -> str:
        return self.definition.name


# A stage is one module pass, or function passes that all run on one function before the next.
Pipeline = list[list[Step]]


def parse_pipeline(text: str) -> Pipeline:
    """As in `opt`, function passes share a stage in `function(...)` or when they open the text."""
    stages: Pipeline = []
    groups: list[str] = []
    # Whether the last stage may take more function passes.
    is_open = False
    is_leading = not text.startswith(tuple(f"{group}(" for group in _GROUPS))
    for element, closes in _elements(text):
        if element[3]:
            is_open &= is_leading or "function" in groups
            groups.append(element[1])
            continue
        for stage in _resolve(element[0], element[1], element[2] or ""):
            first, may_join = stage[0], is_leading or "function" in groups
            if first.definition.level == "module" and first.name != "verify":
                if "function" in groups:
                    message = f"'{first.name}' is a module pass; it cannot be in 'function(...)'"
                    raise PyoptError(message)
                is_leading = False
            if is_open and may_join and first.definition.level == "function":
                stages[-1] += stage
            else:
                stages.append(stage)
            is_open = first.definition.level == "function"
        del groups[len(groups) - closes :]
    return stages


def spell_pipeline(pipeline: Pipeline) -> str:
    return ",".join(
        f"function({','.join(step.text for step in stage)})"
        if stage[0].definition.level == "function"
        else stage[0].text
        for stage in pipeline
    )


def _elements(text: str) -> Iterator[tuple[re.Match[str], int]]:
    """Each pass or opening of a group, and how many groups close after it."""
    at = depth = 0
    while text:
        element = _ELEMENT.match(text, at)
        if element is None:
            raise _invalid(text, at, "a pass name")
        at = element.end()
        if element[3]:
            if element[1] not in _GROUPS:
                hint = did_you_mean(element[1], _GROUPS)
                raise PyoptError(f"'{shorten(element[1])}' cannot hold other passes{hint}")
            depth += 1
            yield element, 0
            continue
        while depth and text[at : at + 1] == ")":
            depth, at = depth - 1, at + 1
        if text[at : at + 1] != "," and (at < len(text) or depth):
            raise _invalid(text, at, "',' or ')'" if depth else "','")
        yield element, at - element.end()
        if at == len(text):
            return
        at += 1


def _resolve(whole: str, name: str, options: str) -> Pipeline:
    if whole in PIPELINES:
        return parse_pipeline(PIPELINES[whole])
    definition = find_pass(whole) or find_pass(name) or _find_installed(whole, name)
    # In `print<loops>` the brackets are part of the name.
    given = "" if definition.name == whole else options
    if definition.is_built_in and not given:
        # No built-in pass requires an option, so a plain run need not read any signature.
        return [[Step(definition, {}, whole)]]
    from pyopt.pipeline.options import parse_options

    return [[Step(definition, parse_options(definition, given), whole)]]


def _find_installed(whole: str, name: str) -> Pass:
    from pyopt.pipeline.plugins import load_installed

    problems = load_installed(name)
    definition = find_pass(whole) or find_pass(name)
    if definition is None:
        hint = did_you_mean(whole, pass_names()) or did_you_mean(name, pass_names())
        message = f"unknown pass '{shorten(whole)}'{hint or '; -print-passes lists them'}"
        notes = [note for each in problems for note in (each._replace(notes=()), *each.notes)]
        raise PyoptError(message, None, [note._replace(severity="note") for note in notes])
    return definition


def _invalid(text: str, at: int, wanted: str) -> PyoptError:
    return PyoptError(f"invalid pipeline '{shorten(text)}': expected {wanted} at column {at + 1}")
