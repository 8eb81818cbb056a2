"use strict";
const byId = id => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);

// Every name and line of source reaches the page through here, as text.
function add(parent, tag, text = "", className = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), { textContent: text, className }));
}

const count = number => number.toLocaleString("en");
const percent = share => `${Math.round(100 * share)}%`;
function size(bytes) {
  const power = [3, 2, 1].find(power => bytes >= 1024 ** power);
  return power ? `${(bytes / 1024 ** power).toFixed(1)} ${" KMG"[power]}B` : `${bytes} B`;
}

// The flame graph

const ROW_HEIGHT = 18;
const NARROWEST = 0.001;
const frames = data.frames.map(([parent, name, place, isClass, bytes, objects]) =>
  ({ parent, name, place, isClass, bytes, objects, children: [] }));
const root = frames[0];
for (const frame of frames) {
  frame.parent = frame === root ? null : frames[frame.parent];
  frame.parent?.children.push(frame);
}

function colour(frame) {
  const hash = [...frame.place].reduce((sum, letter) => (sum * 31 + letter.codePointAt(0)) % 9973, 0);
  return frame.isClass ? "hsl(208 75% 78%)" : `hsl(${12 + hash % 40} 88% ${70 + hash % 9}%)`;
}

let focused = root;
function drawFlame() {
  const graph = byId("flame");
  const measure = document.querySelector("[name=measure]:checked").value;
  let rows = 0;
  function box(frame, row, left, width) {
    const element = add(graph, "div", frame.name);
    const place = { top: `${row * ROW_HEIGHT}px`, left: `${100 * left}%`, width: `${100 * width}%` };
    Object.assign(element.style, place, { background: colour(frame) });
    const share = percent(frame[measure] / (root[measure] || 1));
    const detail = `${frame.name}: ${size(frame.bytes)} in ${count(frame.objects)} objects (${share}) ${frame.place}`;
    element.onmouseenter = () => { byId("detail").textContent = detail; };
    element.onclick = () => { focused = frame; drawFlame(); };
    rows = Math.max(rows, row + 1);
  }
  function subtree(frame, row, left, width) {
    box(frame, row, left, width);
    for (const child of frame.children.sort((a, b) => b[measure] - a[measure])) {
      const share = child[measure] / (focused[measure] || 1);
      if (share >= NARROWEST) subtree(child, row + 1, left, share);
      left += share;
    }
  }
  graph.replaceChildren();
  const callers = [];
  for (let caller = focused.parent; caller; caller = caller.parent) callers.unshift(caller);
  callers.forEach((caller, row) => box(caller, row, 0, 1));
  subtree(focused, callers.length, 0, 1);
  graph.style.height = `${rows * ROW_HEIGHT}px`;
}

// The user's lines, and the gems

function drawShares(section, rows, describe, shown = 8) {
  const [body, more] = [section.querySelector("tbody"), section.querySelector(".more")];
  body.replaceChildren();
  for (const item of rows.sort((a, b) => b.bytes - a.bytes).slice(0, shown)) {
    const [row, share] = [add(body, "tr"), percent(item.bytes / (root.bytes || 1))];
    add(row, "td", size(item.bytes), "number");
    add(row, "td", share, "share").style.setProperty("--share", share);
    add(row, "td", count(item.objects), "number");
    describe(row, item);
  }
  more.hidden = rows.length <= shown;
  more.textContent = `Show more of the ${count(rows.length)}`;
  more.onclick = () => drawShares(section, rows, describe, 4 * shown);
}

function describeLine(row, { name, source, note }) {
  add(add(row, "td", name, "site"), "code", source);
  add(row, "td", note);
}

function describeGem(row, { name }) {
  add(add(row, "td"), "button", name).onclick = () => {
    byId("filter").value = name;
    drawSites();
    byId("filter").scrollIntoView();
  };
}

// The table of sites

const COLUMNS = [
  { key: "bytes", format: size },
  { key: "objects", format: count },
  { key: "survived", format: percent, hint: "The share of its bytes that outlived a collection" },
  { key: "wasted", format: size, hint: "The unused part of its objects' slots" },
  { key: "spills", format: count, hint: "Buffers for contents that did not fit" },
  { key: "class" },
  { key: "site" },
  { key: "verdict", hint: "What the JIT did with it" },
];
let sorted = COLUMNS[0];
let descending = true;
let shownSites = 15;
for (const site of data.sites) site.site = `${site.file}:${site.line}`;

function drawSite(row, site) {
  for (const { key, format } of COLUMNS) {
    if (key === "site") {
      const cell = add(row, "td", site.site, "site");
      add(cell, "code", site.source);
    } else if (format) {
      add(row, "td", format(site[key]), "number");
    } else {
      add(row, "td", site[key], key === "verdict" && site.verdict === "removed" ? "removed" : "");
    }
  }
}

function drawSites() {
  const wanted = byId("filter").value.toLowerCase();
  const matches = site =>
    [site.class, site.gem, site.site, site.source, site.verdict].some(text => text.toLowerCase().includes(wanted));
  const { key, format } = sorted;
  const ascending = (a, b) => format ? a[key] - b[key] : a[key].localeCompare(b[key], "en", { numeric: true });
  const sites = data.sites.filter(matches).sort((a, b) => descending ? ascending(b, a) : ascending(a, b));
  const body = byId("sites").tBodies[0];
  body.replaceChildren();
  sites.slice(0, shownSites).forEach(site => drawSite(add(body, "tr"), site));
  for (const column of COLUMNS) {
    column.heading.ariaSort = column === sorted ? (descending ? "descending" : "ascending") : null;
  }
  byId("more").hidden = sites.length <= shownSites;
  byId("more").textContent = `Show more of the ${count(sites.length)} sites`;
}

for (const column of COLUMNS) {
  column.heading = add(byId("sites").tHead.rows[0], "th", "", column.format ? "number" : "");
  column.heading.title = column.hint ?? "";
  add(column.heading, "button", column.key).onclick = () => {
    descending = column === sorted ? !descending : Boolean(column.format);
    sorted = column;
    drawSites();
  };
}

// The pools

function drawPools() {
  const largest = Math.max(...data.pools.map(pool => pool.slot * pool.slots));
  for (const { slot, slots, used } of data.pools) {
    add(byId("pools"), "span", `${slot} B`, "number");
    const bar = add(byId("pools"), "div", "", "pool");
    bar.style.width = `${100 * slot * slots / largest}%`;
    add(bar, "div").style.width = `${100 * used / slots}%`;
    add(byId("pools"), "span", `${percent(used / slots)} of ${size(slot * slots)}`, "number note");
  }
}

document.title = byId("title").textContent = `Allocations of ${data.title}`;
byId("summary").textContent =
  `${size(root.bytes)} in ${count(root.objects)} objects, from ${count(data.samples)} samples.`;
document.querySelectorAll("[name=measure]").forEach(input => { input.onchange = drawFlame; });
byId("filter").oninput = drawSites;
byId("more").onclick = () => { shownSites *= 4; drawSites(); };
drawShares(byId("lines"), data.lines, describeLine);
drawShares(byId("gems"), data.gems, describeGem);
drawFlame();
drawSites();
drawPools();
