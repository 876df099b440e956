"""Puts into words why the parser could not go on."""

from pyopt.diagnostics import did_you_mean, shorten
from pyopt.ir.opcodes import OPCODES
from pyopt.text.syntax.parser import BAD, MAX_NESTING, TABLES, Stuck


def _action(state: int, kind: str) -> int | None:
    return TABLES.forced[state] or TABLES.actions[state].get(kind)


def _accepts(states: list[int], kind: str) -> bool:
    """Whether a token of this kind could be shifted next, after any reductions."""
    states = states.copy()
    while (action := _action(states[-1], kind)) is not None:
        if action >= 0 or TABLES.rules[~action][0] == "start":
            return True
        made, _, count, _, _ = TABLES.rules[~action]
        del states[len(states) - count :]
        states.append(TABLES.actions[states[-1]][made])
    return False


# A terminal that can start each thing that the user may have left out.
_EXPECTATIONS = {
    "RET": "an instruction",
    "BOOLEAN": "a value",
    "INTEGER_TYPE": "a type",
    "METADATA_ID": "metadata",
}
_TOKEN_NAMES = {
    "INTEGER": "an integer",
    "STRING": "a string",
    "GLOBAL": "a global name",
    "LOCAL": "a local name",
    "COMDAT_NAME": "a comdat name",
    "GROUP_ID": "an attribute group number",
    "ORDERING": "a memory ordering",
}


def explain(stuck: Stuck, kinds: list[str], tokens: list[str]) -> tuple[str, int]:
    """A message, and the index of the token to point at."""
    index, states = stuck.index, stuck.states
    if states is None:
        return f"brackets are nested more than {MAX_NESTING} deep", index
    token = tokens[index] if index < len(tokens) else ""
    if kinds[index] == BAD:
        if token.startswith(('"', '%"', '@"', '$"')):
            return "this string has no closing quote", index
        if token.startswith("/*"):
            return "this comment has no closing '*/'", index
        return f"unexpected character {token[0]!a}", index
    found = f"'{shorten(token, 40)}'" if token else "the end of the file"
    row = TABLES.actions[states[-1]]
    accepted = [kind for kind in row if kind.isupper() and _accepts(states, kind)]
    if "DEFINE" in accepted:
        # The statement could have ended here. If it ended in a word, that may be a bad opcode.
        ended_in_word = index > 0 and kinds[index - 1] == "WORD" and kinds[index] != "WORD"
        at = index - 1 if ended_in_word else index
        hint = did_you_mean(tokens[at], [*OPCODES, "define", "declare"])
        if hint and kinds[at] == "WORD":
            return f"unknown keyword '{shorten(tokens[at], 40)}'{hint}", at
        return f"expected an instruction or a top-level entity, found {found}", index
    wanted = [text for kind, text in _EXPECTATIONS.items() if kind in accepted][:1]
    if not wanted:
        marks = [f"'{text}'" for text, kind in TABLES.fixed.items() if kind in accepted]
        wanted = [text for kind, text in _TOKEN_NAMES.items() if kind in accepted] + marks
    hint = did_you_mean(token, [text for text, kind in TABLES.fixed.items() if kind in accepted])
    if not wanted or len(wanted) > 6:
        return f"unexpected {found}{hint}" if token else "unexpected end of the file", index
    return f"expected {' or '.join(wanted)}, found {found}{hint}", index
