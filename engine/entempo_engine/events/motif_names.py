"""The motifs, in the order that every array with a motif axis uses.

After an event i -> j, with k outside {i, j}:

    repetition  reciprocity  broadcast  convergence  chain   reverse_chain
    i -> j      j -> i       i -> k     k -> j       j -> k  k -> i

Undirected events have `repetition` (the same pair) and `shared_node` (exactly one node in common).
"""

DIRECTED = ("repetition", "reciprocity", "broadcast", "convergence", "chain", "reverse_chain")
UNDIRECTED = ("repetition", "shared_node")

REPETITION, RECIPROCITY, BROADCAST, CONVERGENCE, CHAIN, REVERSE_CHAIN = range(len(DIRECTED))
SHARED_NODE = UNDIRECTED.index("shared_node")


def motif_names(directed: bool) -> tuple[str, ...]:
    return DIRECTED if directed else UNDIRECTED
