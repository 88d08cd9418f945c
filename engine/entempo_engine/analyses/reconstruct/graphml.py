"""A network of ties as GraphML, written piece by piece."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

import pyarrow as pa

_KEYS = {
    "node": {"label": "string", "block": "string"},
    "edge": {"weight": "double", "events": "long", "probability": "double", "log_odds": "double"},
}
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_MARKUP = re.compile('[&<>"\t\n\r]')


def graphml(nodes: Callable[[], Iterable[pa.Table]], ties: Iterable[pa.Table]) -> Iterator[bytes]:
    """From pieces with the columns of the tables `nodes` and `ties`. Nodes are read again."""
    node, block = (_spelling(nodes(), key) for key in ("node", "block"))
    keys = "".join(
        f'<key id="{name}" for="{owner}" attr.name="{name}" attr.type="{kind}"/>\n'
        for owner, kinds in _KEYS.items()
        for name, kind in kinds.items()
    )
    yield (
        '<?xml version="1.0" encoding="utf-8"?>\n'
        f'<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n{keys}'
        '<graph edgedefault="undirected">\n'
    ).encode()
    for piece in nodes():
        yield "".join(
            f'<node id="{node(row["node"])}">'
            f"{_data('node', {'label': node(row['node']), 'block': block(row['block'])})}</node>\n"
            for row in piece.select(["node", "block"]).to_pylist()
        ).encode()
    for piece in ties:
        yield "".join(
            f'<edge source="{node(row["source"])}" target="{node(row["target"])}">'
            f"{_data('edge', row | {'weight': row['probability']})}</edge>\n"
            for row in piece.to_pylist()
        ).encode()
    yield b"</graph></graphml>\n"


def _data(owner: str, row: Mapping[str, Any]) -> str:
    return "".join(f'<data key="{k}">{row[k]}</data>' for k in _KEYS[owner] if row[k] is not None)


def _spelling(pieces: Iterable[pa.Table], key: str) -> Callable[[str], str]:
    r"""Characters that XML cannot hold are spelled out, as in \x07. Labels stay distinct."""
    labels = (label for piece in pieces for label in piece[key].to_pylist())
    taken = {label for label in labels if "\\" in label or _NOT_XML.search(label)}
    spelled = {}
    for label in sorted(filter(_NOT_XML.search, taken)):
        text = _NOT_XML.sub(lambda found: ascii(found[0])[1:-1], label)
        while text in taken:
            text += "'"
        taken.add(text)
        spelled[label] = text
    return lambda label: _MARKUP.sub(lambda sign: f"&#{ord(sign[0])};", spelled.get(label, label))
