// A list of pairs, typed or from a file. It goes to the server as text, and is read there.

import { fill, h, problem } from "./dom.js";

const quoted = (label) => (/["\t\n]/.test(label) ? `"${label.replaceAll('"', '""')}"` : label);
const asText = (pairs) =>
  Array.isArray(pairs) ? pairs.map((pair) => pair.map(quoted).join("\t")).join("\n") : pairs;

function textOf(file) {
  if (!file.name.endsWith(".gz")) return file.text();
  return new Response(file.stream().pipeThrough(new DecompressionStream("gzip"))).text();
}

export function pairList({ name, initial }) {
  const [what, said] = [name.replaceAll("_", " "), h("div")];
  const text = h(
    "textarea",
    { rows: 2, placeholder: "One pair on each line: a,b", "aria-label": `List of ${what}` },
    asText(initial),
  );
  const onchange = async ({ target: { files } }) => {
    fill(said);
    if (!files.length) return;
    try {
      text.value = await textOf(files[0]);
      text.dispatchEvent(new Event("input", { bubbles: true }));
    } catch {
      fill(said, problem(new Error(`${files[0].name} could not be read.`)));
    }
  };
  const file = h("input", { type: "file", "aria-label": `File of ${what}`, onchange });
  return {
    input: h("div.rows", text, file, said),
    read: () => (text.value.trim() ? text.value : undefined),
    help: (about) => about.replace(" A list of [node, node], or the text of a file.", ""),
    several: true,
  };
}
