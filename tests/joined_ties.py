"""Any pair's value from the tables of a reconstruction, found the way a reader would find it."""

import numpy as np


def joined(tables, pairs, column):
    def by_pair(name, a, b):
        return {frozenset((row[a], row[b])): row[column] for row in tables[name].to_pylist()}

    seen = by_pair("ties", "source", "target")
    silent = by_pair("silent_pairs", "block_a", "block_b")
    block = {row["node"]: row["block"] for row in tables["nodes"].to_pylist()}
    pooled = silent.get(frozenset([None]))
    return np.array(
        [
            seen.get(frozenset((a, b)), silent.get(frozenset((block[a], block[b])), pooled))
            for a, b in pairs
        ]
    )


def tables_of(result):
    return {
        "ties": result.ties,
        "silent_pairs": result.tables["silent_pairs"],
        "nodes": result.tables["nodes"],
    }
