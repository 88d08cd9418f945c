// A network of ties as GraphML, with the attributes that the job's own file has.

const NODE_KEYS = { label: "string", block: "string" };
const EDGE_KEYS = { weight: "double", events: "long", probability: "double", log_odds: "double" };
const NOT_XML = /[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]/g;

/** Characters that XML cannot hold are spelled out, as in \x07. */
const escaped = (value) =>
  String(value)
    .replace(NOT_XML, (sign) => `\\x${sign.charCodeAt(0).toString(16).padStart(2, "0")}`)
    .replace(/[&<>"\t\n\r]/g, (sign) => `&#${sign.charCodeAt(0)};`);

const declared = (keys, owner) =>
  Object.entries(keys).map(
    ([name, type]) => `<key id="${name}" for="${owner}" attr.name="${name}" attr.type="${type}"/>`,
  );

const data = (keys, row) =>
  Object.keys(keys)
    .filter((name) => row[name] !== null)
    .map((name) => `<data key="${name}">${escaped(row[name])}</data>`)
    .join("");

/** From rows of the tables `nodes` and `ties`. */
export function graphml(nodes, ties) {
  const node = ({ node: label, block }) =>
    `<node id="${escaped(label)}">${data(NODE_KEYS, { label, block })}</node>`;
  const edge = (tie) =>
    `<edge source="${escaped(tie.source)}" target="${escaped(tie.target)}">` +
    `${data(EDGE_KEYS, { ...tie, weight: tie.probability })}</edge>`;
  const lines = [
    '<?xml version="1.0" encoding="utf-8"?>',
    '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">',
    declared(NODE_KEYS, "node"),
    declared(EDGE_KEYS, "edge"),
    '<graph edgedefault="undirected">',
    nodes.map(node),
    ties.map(edge),
    "</graph></graphml>",
  ];
  return new Blob(lines.flat().map((line) => `${line}\n`));
}
