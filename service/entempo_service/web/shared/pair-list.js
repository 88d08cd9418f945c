// A list of pairs, typed or from a file. It goes to the server as text, and is read there.

import { fill, h, problem } from "./dom.js";

const quoted = (label) => (/["\t\n]/.test(label) ? `"${label.replaceAll('"', '""')}"` : label);
const asText = (pairs) =>
  Array.isArray(pairs) ? pairs.map((pair) => pair.map(quoted).join("\t")).join("\n") : pairs;

/** Strictly, since names with a garbled letter would match no node. */
async function textOf(file) {
  const gzipped = file.name.endsWith(".gz");
  const body = gzipped ? file.stream().pipeThrough(new DecompressionStream("gzip")) : file;
  return new TextDecoder("utf-8", { fatal: true }).decode(await new Response(body).arrayBuffer());
}

export function pairList({ name, initial }) {
  const [what, said] = [name.replaceAll("_", " "), h("div")];
  const text = h(
    "textarea",
    { rows: 2, placeholder: "One pair on each line: a,b", "aria-label": `List of ${what}` },
    asText(initial),
  );
  const onchange = async () => {
    fill(said);
    const [chosen] = file.files;
    if (!chosen) return;
    // Else the form could be sent without the pairs.
    file.setCustomValidity("The file is still being read.");
    file.ariaBusy = "true";
    try {
      text.value = await textOf(chosen);
      text.dispatchEvent(new Event("input", { bubbles: true }));
    } catch {
      file.value = "";
      fill(said, problem(new Error(`${chosen.name} could not be read. Save it as CSV in UTF-8.`)));
    }
    file.setCustomValidity("");
    file.ariaBusy = "false";
  };
  const file = h("input", { type: "file", "aria-label": `File of ${what}`, onchange });
  return {
    input: h("div.rows", text, file, said),
    read: () => (text.value.trim() ? text.value : undefined),
    help: (about) => about.replace(/ A list of \[node, node\].*/, ""),
    several: true,
  };
}
