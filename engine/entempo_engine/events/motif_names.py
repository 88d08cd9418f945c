"""The motifs, in the order that every array with a motif axis uses.

After an event i -> j, with k outside {i, j}:

    repetition  reciprocity  broadcast  convergence  chain   reverse_chain
    i -> j      j -> i       i -> k     k -> j       j -> k  k -> i

Undirected events have `repetition` (the same pair) and `shared_node` (exactly one node in common).
"""

from entempo_engine.events.possible_pairs import PossiblePairs

DIRECTED = ("repetition", "reciprocity", "broadcast", "convergence", "chain", "reverse_chain")
UNDIRECTED = ("repetition", "shared_node")
MEANINGS = {
    "repetition": "the same pair again",
    "reciprocity": "the recipient answers",
    "broadcast": "the sender turns to another",
    "convergence": "another turns to the recipient",
    "chain": "the recipient turns to another",
    "reverse_chain": "another turns to the sender",
    "shared_node": "one of the two meets another",
}


REPETITION, RECIPROCITY, BROADCAST, CONVERGENCE, CHAIN, REVERSE_CHAIN = range(len(DIRECTED))
SHARED_NODE = UNDIRECTED.index("shared_node")


def motif_names(directed: bool) -> tuple[str, ...]:
    return DIRECTED if directed else UNDIRECTED


def possible_motifs(possible: PossiblePairs) -> tuple[int, ...]:
    """The motifs that can occur: none that needs a third node where no group has one."""
    if possible.bipartite:
        sends = possible.receivers > 0
        third = {
            BROADCAST: possible.receivers.max(),
            CONVERGENCE: possible.sizes[possible.group[sends]].max(),
        }
        return (REPETITION, *(motif for motif, size in third.items() if size > 1))
    own_pair = 2 if possible.directed else 1
    return tuple(
        range(len(motif_names(possible.directed)) if possible.sizes.max() > 2 else own_pair)
    )
