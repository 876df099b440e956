"""Strongly connected components of any directed graph, by Tarjan's algorithm.

A component is a largest set of nodes that all lead to one another, such as a group of mutually
recursive functions. The search keeps its own stack, so a long chain does not recurse.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import TypeVar

Node = TypeVar("Node")


def components(edges: Mapping[Node, Sequence[Node]]) -> list[list[Node]]:
    """The strongly connected components, each after those that it leads to."""
    found: list[list[Node]] = []
    # For a node still on `open_nodes`, the lowest position there that it reaches.
    lowest: dict[Node, int] = {}
    open_nodes: list[Node] = []
    path: list[tuple[Node, int, Iterator[Node]]] = []
    closed = len(edges)

    def enter(node: Node) -> None:
        lowest[node] = len(open_nodes)
        path.append((node, len(open_nodes), iter(edges[node])))
        open_nodes.append(node)

    for root in edges:
        if root not in lowest:
            enter(root)
        while path:
            node, position, targets = path[-1]
            for target in targets:
                if target not in lowest:
                    enter(target)
                    break
                lowest[node] = min(lowest[node], lowest[target])
            else:
                path.pop()
                if lowest[node] == position:
                    found.append(open_nodes[position:][::-1])
                    del open_nodes[position:]
                    lowest.update(dict.fromkeys(found[-1], closed))
                else:
                    source = path[-1][0]
                    lowest[source] = min(lowest[source], lowest[node])
    return found


def nodes_in_cycles(
    edges: Mapping[Node, Sequence[Node]], groups: list[list[Node]] | None = None
) -> set[Node]:
    """The nodes that lead back to themselves. `groups` are the components, if they are at hand."""
    return {
        node
        for group in groups or components(edges)
        for node in group
        if len(group) > 1 or node in edges[node]
    }
