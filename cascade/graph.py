"""The graph of a system's stages and their alternatives. Every path through it is a chain."""

from dataclasses import dataclass

import networkx as nx

from cascade.spec.system import System
from cascade.stages.base import Stage

__all__ = ["SOURCE", "Node", "StageGraph", "exit_node", "stage_graph"]


@dataclass(frozen=True, order=True)
class Node:
    """One stage type in one material, as positions in the system's slots and their options."""

    slot: int
    option: int = 0
    material: int = 0

    def stage(self, system: System) -> Stage:
        return system.slots[self.slot].options[self.option]


type StageGraph = nx.DiGraph[Node]

SOURCE = Node(-1)


def exit_node(system: System) -> Node:
    return Node(len(system.slots))


def stage_graph(system: System) -> StageGraph:
    """Edges lead to every node that light can meet next, past any optional slots.

    The solver hangs the beams that travel along an edge on it, as its `beams`.
    """
    graph: StageGraph = nx.DiGraph()
    open_ends = [SOURCE]
    for at, slot in enumerate(system.slots):
        nodes = [
            Node(at, option, material)
            for option, stage in enumerate(slot.options)
            for material in range(max(1, len(stage.materials)))
        ]
        graph.add_edges_from((before, node) for node in nodes for before in open_ends)
        open_ends = nodes + open_ends if slot.optional else nodes
    graph.add_edges_from((before, exit_node(system)) for before in open_ends if before != SOURCE)
    return graph
