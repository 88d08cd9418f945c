// Draws each chart from the JSON that follows it. Its title already stands above it.

const CONFIG = {
  displaylogo: false,
  modeBarButtons: [["resetScale2d", "toImage"]],
  showTips: false,
  responsive: true,
};

async function draw(node) {
  const { data, layout } = JSON.parse(node.nextElementSibling.textContent);
  const { title, title_height: spare } = layout.meta;
  const shown = {
    ...layout,
    title: { text: "" },
    height: layout.height - spare,
    margin: { ...layout.margin, t: layout.margin.t - spare },
  };
  // On a touch screen, a drag must scroll the page.
  if (matchMedia("(pointer: coarse)").matches) shown.dragmode = false;
  node.style.height = `${shown.height}px`;
  const toImageButtonOptions = { format: "svg", filename: title };
  await Plotly.newPlot(node, data, shown, { ...CONFIG, toImageButtonOptions });
}

(async () => {
  document.body.ariaBusy = "true";
  for (const node of document.querySelectorAll(".chart")) {
    await draw(node).catch((error) => {
      node.textContent = "This chart could not be drawn.";
      console.error(error);
    });
    await new Promise((resume) => setTimeout(resume));
  }
  document.body.ariaBusy = "false";
})();
