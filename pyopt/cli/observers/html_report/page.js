// The user's text only ever becomes text nodes. Long lists are drawn a batch at a time.

const report = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);
const BATCH = 400;
const CONTEXT = 3;
// A function of up to this many lines is shown without folds.
const SHORT = 60;
const VERDICTS = ["refuted", "unknown", "proved"];
const COLOURS = ["#ffe066", "#8ce0ff", "#ffb3ec", "#ffc48c", "#c5b8ff", "#b8f07a"];
const TOKEN = /[%@](?:#\d+|[-\w$.]+|"[^"]*")|^(?:#\d+|[-\w$.]+|"[^"]*")(?=:$)|"[^"]*"|[-\w$.!#]+|[^]/g;

function make(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children);
  return element;
}

function button(text, action) {
  const element = make("button", "", text);
  element.addEventListener("click", action);
  return element;
}

const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
const passesOf = (item) => item.versions.filter((version) => version.pass);
const opcodeOf = (line) => report.lines[line].match(/^\s*(?:\S+ = )?([^\s(]*)/)[1];
const verdictOf = (item) => VERDICTS.find((kind) => item.messages.some((m) => m.kind === kind));

// Draws the first of `items` before `anchor`, and leaves a button for the rest.
function drawInBatches(anchor, items, draw, wrap = (more) => make("div", "", more), size = BATCH) {
  anchor.before(...items.slice(0, size).map(draw));
  const rest = items.slice(size);
  if (!rest.length) return anchor.remove();
  const more = wrap(button(`Show more (${rest.length} left)`, () =>
    drawInBatches(more, rest, draw, wrap, size)));
  anchor.replaceWith(more);
}

function list(items, draw, size) {
  const box = make("div", "", make("div"));
  drawInBatches(box.firstChild, items, draw, undefined, size);
  return box;
}

// Highlighting. A value is known by its spelling in `report.lines`, which renumbering leaves alone.

const valueIds = new Map();
const highlighted = new Map();

function valueId(key) {
  if (!valueIds.has(key)) valueIds.set(key, String(valueIds.size));
  return valueIds.get(key);
}

function toggleHighlight(id) {
  if (!highlighted.delete(id)) {
    const used = new Set(highlighted.values());
    highlighted.set(id, COLOURS.find((colour) => !used.has(colour)) ?? COLOURS[0]);
  }
  byId("highlights").textContent = [...highlighted]
    .map(([value, colour]) => `
      [data-value="${value}"] { background: ${colour}; color: #000; }
      svg g[data-block="${value}"] rect { fill: ${colour}; }
      svg g[data-block="${value}"] text { fill: #000; }`)
    .join("\n");
}

// A name as it is printed in one version: `%#7` becomes `%3` if that is the value's number there.
function spelling(version, token) {
  version.numbers ??= new Map(version.order.map((identity, number) => [identity, number]));
  const number = (_, sigil, identity) => sigil + version.numbers.get(Number(identity));
  return token.replace(/^(%?)#(\d+)$/, number);
}

// One line of one version. If `other` is a like line, the words that it lacks are marked.
function cell(item, version, line, className, other) {
  if (line === undefined) return make("td", "absent");
  const text = report.lines[line];
  const isEdit = other !== undefined && opcodeOf(other) === opcodeOf(line);
  const kept = isEdit ? new Set(report.lines[other].match(TOKEN)) : null;
  const element = make("td", className);
  (text.match(TOKEN) ?? []).forEach((token, index) => {
    const isLabel = index === 0 && text === `${token}:`;
    let piece = token;
    if (isLabel || /^[%@]./.test(token)) {
      piece = make("span", "", spelling(version, token));
      const scope = token[0] === "@" ? "" : item.index;
      piece.dataset.value = valueId(`${scope}${isLabel ? "%" : ""}${token}`);
    }
    element.append(kept && token.trim() && !kept.has(token) ? make("mark", "", piece) : piece);
  });
  element.normalize();
  return element;
}

// The rows of a side-by-side diff, each a pair of line numbers in `report.lines`.
function align(before, after) {
  const rows = [];
  let i = 0, j = 0;
  const end = [before.lines.length, before.lines.length, after.lines.length, after.lines.length];
  for (const [oldStart, oldEnd, , newEnd] of [...after.changes, end]) {
    while (i < oldStart) rows.push([before.lines[i++], after.lines[j++]]);
    while (i < oldEnd || j < newEnd) {
      const [left, right] = [oldEnd - i, newEnd - j];
      const isAlike = left && right && opcodeOf(before.lines[i]) === opcodeOf(after.lines[j]);
      const isPair = isAlike || left === right;
      rows.push([
        isPair || left > right ? before.lines[i++] : undefined,
        isPair || right > left ? after.lines[j++] : undefined,
      ]);
    }
  }
  return rows;
}

// Gathers the unchanged rows that are far from any change into `{ hidden: rows }`.
function fold(rows) {
  if (rows.length <= SHORT) return rows;
  const isChange = (row) => row[0] !== row[1];
  const folded = [];
  rows.forEach((row, index) => {
    const near = rows.slice(Math.max(0, index - CONTEXT), index + CONTEXT + 1);
    if (index === 0 || near.some(isChange)) folded.push(row);
    else if (folded.at(-1).hidden) folded.at(-1).hidden.push(row);
    else folded.push({ hidden: [row] });
  });
  return folded.flatMap((row) => (row.hidden?.length <= CONTEXT ? row.hidden : [row]));
}

function codeTable(titles, rows, drawCells) {
  const body = make("tbody", "", make("tr"));
  const wrap = (content) => {
    const row = make("tr", "fold", make("td", "", content));
    row.firstChild.colSpan = titles.length;
    return row;
  };
  const draw = (row) => {
    if (!row.hidden) return make("tr", "", ...drawCells(row));
    const stub = wrap(button(counted(row.hidden.length, "unchanged line"), () =>
      drawInBatches(stub, row.hidden, draw, wrap)));
    return stub;
  };
  drawInBatches(body.firstChild, rows, draw, wrap);
  const head = make("thead", "", make("tr", "", ...titles.map((title) => make("th", "", title))));
  return make("table", "diff", head, body);
}

function messageList(messages) {
  const draw = ({ kind, pass, text }) => make("div", "message",
    make("b", kind, kind), make("span", "text", make("span", "faint", pass && `${pass}  `), text));
  return list(messages, draw, 50);
}

function passSection(item, index) {
  const after = item.versions[index];
  const before = item.versions[index - 1] ?? { lines: [], order: [] };
  const rows = align(before, after);
  const changed = (side) => rows.filter((row) => row[side] !== undefined && row[0] !== row[1]).length;
  const titles = [
    index ? (before.pass ? `after ${before.pass}` : "input") : "not there yet",
    `${after.lines.length ? "after" : "erased by"} ${after.pass}`,
  ];
  const drawCells = ([left, right]) => left === right
    ? [cell(item, before, left), cell(item, after, right)]
    : [cell(item, before, left, "removed", right), cell(item, after, right, "added", left)];
  return make("section", "",
    make("h2", "", after.pass, make("span", "faint", ` +${changed(1)} -${changed(0)}`)),
    make("div", "beside",
      codeTable(titles, fold(rows), drawCells), ...graphPanel(item, before, after)));
}

function functionView(item) {
  const parts = [make("h1", "", item.name || "<unnamed>"), messageList(item.messages)];
  const indices = [...item.versions.keys()].filter((index) => item.versions[index].pass);
  if (indices.length) return [...parts, list(indices, (index) => passSection(item, index), 20)];
  const [input] = item.versions;
  const drawCells = (line) => [cell(item, input, line)];
  return [...parts, codeTable(["input; no pass changed it"], input.lines, drawCells)];
}

function figures([title, headings, rows]) {
  if (!rows.length) return [];
  const kinds = rows[0].map((text) => (/^[\d.%-]+$/.test(text) ? "number" : ""));
  const row = (tag, cells) => make("tr", "", ...cells.map((text, i) => make(tag, kinds[i], text)));
  return [make("h2", "", title),
    make("table", "figures", row("th", headings), ...rows.map((cells) => row("td", cells)))];
}

function overview() {
  const functions = report.functions.filter((item) => !item.isGlobals);
  const changed = functions.filter((item) => passesOf(item).length);
  const all = [report, ...report.functions].flatMap((item) => item.messages);
  const count = (kind) => all.filter((message) => message.kind === kind).length;
  const verdicts = VERDICTS.filter(count).map((kind) => make("b", kind, ` ${count(kind)} ${kind}`));
  const refuted = report.functions.filter((item) => verdictOf(item) === "refuted");
  const hasErrors = report.messages.some((message) => message.kind === "error");
  const messages = report.messages.length ? [make("h2", "", "Messages"), messageList(report.messages)] : [];
  return [
    make("h1", "", report.file),
    make("p", "", "Pipeline: ", make("code", "", report.pipeline || "none")),
    make("p", "", `${changed.length} of ${counted(functions.length, "function")} changed. `,
      make("span", "faint", "Choose one on the left, then click a value to follow it.")),
    ...(report.graphs ? [] : [make("p", "faint", "With Graphviz installed, pyopt draws graphs too.")]),
    ...(verdicts.length ? [make("p", "", "Proofs:", ...verdicts), list(refuted, link)] : []),
    ...(hasErrors ? messages : []),
    ...report.tables.flatMap(figures),
    ...(hasErrors ? [] : messages),
  ];
}

function link(item) {
  const verdict = verdictOf(item);
  const element = make("a", "", make("span", "name", item.name || "<unnamed>"));
  if (verdict) element.append(make("span", verdict, ` ${verdict}`));
  element.append(make("span", "faint", ` ${passesOf(item).length}`));
  element.href = `#${item.index}`;
  element.title = `${item.name}\nchanged by ${counted(passesOf(item).length, "run")} of a pass`;
  return element;
}

function markCurrent() {
  for (const element of document.querySelectorAll("nav a")) {
    element.classList.toggle("current", element.hash === (location.hash || "#overview"));
  }
}

function drawIndex() {
  const wanted = byId("search").value.toLowerCase();
  const isOfNote = (item) => byId("all").checked || passesOf(item).length || item.messages.length;
  const shown = report.functions.filter((item) =>
    wanted ? item.name.toLowerCase().includes(wanted) : isOfNote(item));
  byId("functions").replaceChildren(shown.length ? list(shown, link) : make("p", "faint", "None."));
  markCurrent();
}

function drawView() {
  const item = /^#\d+$/.test(location.hash) && report.functions[location.hash.slice(1)];
  byId("view").replaceChildren(...(item ? functionView(item) : overview()));
  byId("view").scrollTop = 0;
  markCurrent();
}

report.functions.forEach((item, index) => { item.index = index; });
document.title = `${report.file} - pyopt report`;
byId("search").addEventListener("input", drawIndex);
byId("all").addEventListener("change", drawIndex);
byId("view").addEventListener("click", ({ target }) => {
  const id = target.dataset.value ?? target.closest("[data-block]")?.dataset.block;
  if (id) toggleHighlight(id);
});
window.addEventListener("hashchange", drawView);
drawIndex();
drawView();
