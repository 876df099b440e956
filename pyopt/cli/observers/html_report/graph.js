// Control-flow graphs, drawn from the coordinates in `report.graphs`. Labels are text nodes.

const LONGEST_LABEL = 18;
const blankGraph = document.getElementById("graph").content.firstElementChild;

function shape(tag, attributes, ...children) {
  const element = document.createElementNS(blankGraph.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

// The lines of each block of a version, as one string, by the block's name.
function blockTexts(version) {
  const texts = [""];
  version.lines.slice(1, -1).forEach((line, index) => {
    const text = report.lines[line];
    const isLabel = /^\S.*:$/.test(text);
    if (isLabel && index > 0) texts.push("");
    if (text && !isLabel) texts[texts.length - 1] += `${line} `;
  });
  return new Map((version.blocks ?? []).map((name, index) => [name, texts[index]]));
}

function drawBlock(item, version, token, [x, y, width, height], className) {
  const name = spelling(version, token);
  const label = name.length > LONGEST_LABEL ? `${name.slice(0, LONGEST_LABEL - 1)}\u2026` : name;
  return shape("g", { class: className, "data-block": valueId(`${item.index}${token}`) },
    shape("title", {}, name),
    shape("rect", { x: x - width / 2, y: y - height / 2, width, height, rx: 3 }),
    shape("text", { x, y }, label));
}

function drawEdge({ curve, label }) {
  const path = shape("path", { class: "edge", d: `M ${curve.slice(0, 2)} C ${curve.slice(2)}` });
  if (!label) return [path];
  const [text, x, y] = label;
  return [path, shape("text", { class: "edge-label", x, y }, text)];
}

// The graph of one version. Its blocks that differ from `other` are given the class `mark`.
function graphFigure(item, version, other, caption, mark) {
  const layout = report.graphs[version.graph];
  if (!layout) return make("figure", "faint", `${caption}: too large to draw`);
  const [own, others] = [version, other].map(blockTexts);
  const classOf = (name) => (own.get(name) === others.get(name) ? "" : mark);
  const [width, height] = layout.size.map((length) => length + 4);
  const svg = blankGraph.cloneNode(true);
  svg.setAttribute("viewBox", `-2 -2 ${width} ${height}`);
  svg.setAttribute("width", width);
  svg.append(
    ...layout.edges.flatMap(drawEdge),
    ...version.blocks.map((name, index) =>
      drawBlock(item, version, name, layout.boxes[index], classOf(name))));
  return make("figure", "", make("figcaption", "faint", caption), svg);
}

// The graph after a pass, and the one before it too if the pass changed the control flow.
function graphPanel(item, before, after) {
  if (!report.graphs) return [];
  const isSame = before.graph === after.graph && `${before.blocks}` === `${after.blocks}`;
  const figures = [];
  if ("graph" in before && !isSame) figures.push(graphFigure(item, before, after, "before", "old"));
  if ("graph" in after) {
    figures.push(graphFigure(item, after, before, isSame ? "control flow" : "after", "new"));
  }
  return figures.length ? [make("aside", "graphs", ...figures)] : [];
}
