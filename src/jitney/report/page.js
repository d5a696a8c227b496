"use strict";

const data = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);
const CHUNK = 100;
const ROW_HEIGHT = 19;

let current; // the record of the function on show
let view = "code";
let views = {}; // for each view that has been built, the list that the arrow keys walk

function element(tag, className = "", text = "") {
  const made = document.createElement(tag);
  made.className = className;
  made.textContent = text;
  return made;
}

function shape(tag, attributes, parent, text = "") {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.textContent = text;
  return parent.appendChild(made);
}

function fill(pane, rows) {
  pane.replaceChildren();
  for (let start = 0; start < rows.length; start += CHUNK) {
    const chunk = element("div", "chunk");
    chunk.append(...rows.slice(start, start + CHUNK));
    chunk.style.containIntrinsicBlockSize = `auto ${chunk.childElementCount * ROW_HEIGHT}px`;
    pane.append(chunk);
  }
}

function codeRow([where, pieces], numbered = false) {
  const row = element("div", "row");
  if (where) row.dataset.where = where;
  if (numbered && where) row.append(element("span", "line-number", BigInt(where) & 0xffffffffn));
  for (const [style, text] of pieces) row.append(style ? element("span", style, text) : text);
  return row;
}

/** With `briefly`, all that went well shares one row, so that the source stays readable. */
function remarkRows(where, briefly = false) {
  const rows = [];
  const successes = new Map();
  for (const [, kind, text] of current.remarksAt.get(where) ?? []) {
    const isMissed = /^not |kept/.test(kind);
    if (briefly && !isMissed) {
      successes.set(kind, [...(successes.get(kind) ?? []), text]);
    } else {
      rows.push(element("div", isMissed ? "remark missed" : "remark"));
      rows.at(-1).append(element("b", "", kind), text);
    }
  }
  if (successes.size) rows.unshift(element("div", "remark"));
  for (const [kind, texts] of successes) rows[0].appendChild(element("b", "", kind)).title = texts.join("\n");
  return rows;
}

function reveal(row, pane) {
  const inner = row.getBoundingClientRect();
  const outer = pane.getBoundingClientRect();
  if (inner.top < outer.top || inner.bottom > outer.bottom) pane.scrollTop += inner.top - outer.top - outer.height / 3;
}

/** Returns a function that puts a class on some elements, and takes it from those that had it before. */
function marker(className) {
  let marked = [];
  return (elements) => {
    for (const each of marked) each.classList.remove(className);
    marked = elements;
    for (const each of marked) each.classList.add(className);
  };
}

/** A list with one chosen entry. */
function chooser(length, show) {
  const list = {
    index: -1,
    choose(index, ...more) {
      if (index >= 0 && index < length) show((list.index = index), ...more);
    },
  };
  return list;
}

function buildCode() {
  const panes = ["source", "ir", "asm"].map(byId);
  const rowsAt = new Map(); // for each source line, its rows in each pane
  panes.forEach((pane, side) => {
    const rows = [];
    for (const entry of current[pane.id]) {
      const [where] = entry;
      const row = codeRow(entry, side === 0);
      if (where && !rowsAt.has(where)) rowsAt.set(where, [[], [], []]);
      rowsAt.get(where)?.[side].push(row);
      rows.push(row, ...(side === 0 ? remarkRows(where, true) : []));
    }
    fill(pane, rows);
  });
  const places = [...rowsAt.keys()].filter((where) => rowsAt.get(where)[1].length || current.remarksAt.has(where));
  const [link, mark] = [marker("linked"), marker("chosen")];
  let turn = 0;
  const follow = (except) =>
    rowsAt.get(places[list.index])?.forEach((rows, side) => {
      const starts = rows.filter((row, at) => row.previousSibling !== rows[at - 1]);
      if (starts.length && panes[side] !== except) reveal(starts[turn % starts.length], panes[side]);
    });
  const list = chooser(places.length, (index, clicked) => {
    mark(rowsAt.get(places[index]).flat());
    turn = 0;
    follow(clicked);
  });
  list.next = () => {
    turn += 1;
    follow();
  };
  list.goTo = (where) => list.choose(places.indexOf(where));
  for (const pane of panes) {
    const placeOf = (event) => event.target.closest(".row")?.dataset.where;
    pane.onmouseover = (event) => link(rowsAt.get(placeOf(event))?.flat() ?? []);
    pane.onmouseleave = () => link([]);
    pane.onclick = (event) => list.choose(places.indexOf(placeOf(event)), pane);
  }
  return list;
}

function buildPasses() {
  const slowest = Math.max(...current.passes.map((pass) => pass.ms), 1e-9);
  const styles = { "+": "row added", "-": "row removed", "@": "row hunk", " ": "row" };
  const rows = current.passes.map((pass, index) => {
    const count = (sign) => pass.diff.filter(([mark]) => mark === sign).length;
    const row = element("div", pass.diff.length ? "row pass" : "row pass idle");
    const time = element("span", "", index ? `${pass.ms.toFixed(2)} ms` : "");
    time.style.setProperty("--share", `${(100 * pass.ms) / slowest}%`);
    const changes = index && pass.diff.length ? `+${count("+")} −${count("-")}` : "";
    row.append(element("span", "", pass.name), element("span", "idle", changes), time);
    row.onclick = () => list.choose(index);
    return row;
  });
  byId("pass-list").replaceChildren(...rows);
  const mark = marker("chosen");
  const list = chooser(rows.length, (index) => {
    const { name, diff } = current.passes[index];
    mark([rows[index]]);
    reveal(rows[index], byId("pass-list"));
    byId("pass-title").textContent = index ? `${name} ${diff.length ? "changed this" : "changed nothing"}` : "The input";
    fill(byId("diff"), diff.map(([sign, line]) => element("div", styles[sign], sign === "@" ? line : `${sign} ${line}`)));
    byId("diff").scrollTop = 0;
  });
  list.choose(0);
  return list;
}

function buildFlow() {
  const { width, height, blocks, loops, edges } = current.graph;
  byId("graph").replaceChildren();
  const svg = shape("svg", { width, height, role: "img", "aria-label": "Flow graph" }, byId("graph"));
  const size = { markerWidth: 8, markerHeight: 8, markerUnits: "userSpaceOnUse" };
  const arrow = shape("marker", { id: "arrow", refX: 8, refY: 4, orient: "auto", ...size }, svg);
  shape("path", { d: "M0 0L8 4L0 8z", fill: "context-stroke" }, arrow);
  const box = ([x, y, width, height]) => ({ x, y, width, height, rx: 6 });
  for (const frame of loops) shape("rect", { class: "loop", ...box(frame) }, svg);
  const paths = edges.map((edge) => shape("path", { class: `edge ${edge.kind}`, d: edge.path }, svg));
  const nodes = blocks.map((block, index) => {
    const node = shape("g", { class: block.cold ? "node cold" : "node" }, svg);
    const [x, y, width] = block.box;
    shape("rect", { class: "box", ...box(block.box) }, node);
    shape("rect", { class: "heat", "fill-opacity": block.cold ? 0 : 0.5 * block.heat ** 2, ...box(block.box) }, node);
    shape("text", { x: x + 10, y: y + 18 }, node, block.name.slice(0, 28));
    shape("text", { x: x + width - 10, y: y + 18, "text-anchor": "end" }, node, block.weight);
    shape("text", { class: "faint", x: x + 10, y: y + 35 }, node, block.detail);
    node.onclick = () => list.choose(index);
    return node;
  });
  const mark = marker("chosen");
  const list = chooser(nodes.length, (index) => {
    const [first, last] = blocks[index].rows;
    mark([nodes[index], ...paths.filter((_, at) => edges[at].ends.includes(index))]);
    reveal(nodes[index], byId("graph"));
    fill(byId("block"), current.ir.slice(first, last + 1).map((entry) => codeRow(entry)));
  });
  list.choose(blocks.reduce((best, block, index) => (block.heat > blocks[best].heat ? index : best), 0));
  return list;
}

function buildRemarks() {
  const entries = current.source.filter(([where]) => current.remarksAt.has(where));
  const lines = entries.map((entry) => codeRow(entry, true));
  const rows = lines.flatMap((line) => [line, ...remarkRows(line.dataset.where)]);
  byId("remark-list").replaceChildren(...(rows.length ? rows : [element("div", "row idle", "Nothing to report.")]));
  const mark = marker("chosen");
  return chooser(lines.length, (index) => {
    mark([lines[index]]);
    reveal(lines[index], byId("remark-list"));
  });
}

const builders = { code: buildCode, passes: buildPasses, flow: buildFlow, remarks: buildRemarks };

function showView(name) {
  view = name;
  for (const tab of document.querySelectorAll("[data-view]")) {
    tab.setAttribute("aria-selected", tab.dataset.view === name);
    byId(tab.dataset.view).hidden = tab.dataset.view !== name;
  }
  views[name] ??= builders[name]();
}

function showFunction(index) {
  current = data.functions[index];
  current.remarksAt = Map.groupBy(current.remarks, ([where]) => where);
  const total = current.passes.reduce((sum, pass) => sum + pass.ms, 0);
  byId("summary").textContent = `${current.summary}, optimized in ${total.toFixed(1)} ms`;
  views = {};
  showView(view);
}

function switchTheme() {
  const style = document.documentElement.style;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
}

document.onkeydown = (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target === byId("function") && event.key.startsWith("Arrow")) return;
  const step = { ArrowDown: 1, j: 1, ArrowUp: -1, k: -1 }[event.key];
  const named = Object.keys(builders)[event.key - 1];
  if (step) views[view].choose(views[view].index + step);
  else if (named) showView(named);
  else if (event.key === "n") views[view].next?.();
  else if (event.key === "t") switchTheme();
  else return;
  event.preventDefault();
};

// A line of code in another view leads to the same line in the first.
for (const id of ["block", "remark-list"]) {
  byId(id).onclick = (event) => {
    const where = event.target.closest(".row")?.dataset.where;
    if (!where) return;
    showView("code");
    views.code.goTo(where);
  };
}
for (const tab of document.querySelectorAll("[data-view]")) tab.onclick = () => showView(tab.dataset.view);
byId("theme").onclick = switchTheme;
byId("function").append(...data.functions.map((record) => element("option", "", record.title)));
byId("function").onchange = (event) => showFunction(event.target.selectedIndex);
document.title = `${data.title} · jitney explain`;
showFunction(0);
