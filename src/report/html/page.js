"use strict";
const $ = id => document.getElementById(id);
const data = JSON.parse($("data").textContent);
// `before` is the state that `state` is compared with.
let command, instance, trace, state, before, timer;

// Children that are strings become text, so nothing from the model is ever read as markup.
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element[name] = value;
    else element.setAttribute(name, value);
  }
  element.append(...children.flat().filter(child => child !== null && child !== false));
  return element;
}
const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) => fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const classes = flags => ({ class: Object.keys(flags).filter(name => flags[name]).join(" ") });
const card = (title, ...children) => html("section", { class: "card" }, title ? html("h3", {}, title) : null, ...children);

// The cells that the player could walk to if there were no boxes.
function indoors(cells, columns) {
  const seen = new Set(cells.flatMap((text, cell) => (text && text !== "#" ? [cell] : [])));
  for (const cell of seen) {
    const near = [cell - columns, cell + columns, cell % columns > 0 ? cell - 1 : -1, (cell + 1) % columns > 0 ? cell + 1 : -1];
    near.filter(next => cells[next] === "").forEach(next => seen.add(next));
  }
  return seen;
}

function board({ title, sizes, look, frames, legend }) {
  const cells = frames[state], columns = sizes.at(-1), rows = sizes.at(-2) ?? 1;
  const inside = look === "sokoban" && indoors(cells, columns);
  const cell = (text, index) => {
    const changed = text !== frames[before][index];
    if (look === "sokoban") {
      const is = characters => text !== "" && characters.includes(text);
      const flags = { wall: is("#"), goal: is(".*+"), box: is("$*"), player: is("@+"), outside: !text && !inside.has(index), changed };
      return html("div", classes(flags), "#.*+$@".includes(text) ? "" : text);
    }
    const white = text === "" ? -1 : "♔♕♖♗♘♙".indexOf(text);
    const dark = (Math.floor(index / columns) + (index % columns)) % 2 === 1;
    const shown = look === "chess" ? (white < 0 ? text : "♚♛♜♝♞♟"[white]) + "\ufe0e" : text;
    return html("div", classes({ changed, dark, white: white >= 0 }), shown);
  };
  const size = Math.max(10, Math.min(sizes.length > 2 ? 40 : 60, Math.floor(640 / columns), Math.floor(520 / rows)));
  const scale = frames.some(frame => frame.some(text => text.length > 2)) ? 0.28 : 0.5;
  const style = `grid-template-columns: repeat(${columns}, 1fr); --cell: ${size}px; --text: ${scale}`;
  const drawn = cells.map(cell), layers = [];
  while (drawn.length > 0) layers.push(html("div", { class: `board ${look}`, style }, drawn.splice(0, rows * columns)));
  const key = look === "sokoban" ? [] : legend.map(entry => entry.join(" "));
  return card(title, html("div", { class: "layers" }, layers), key.length > 0 && html("div", { class: "legend" }, key.join("    ")));
}

function graph({ nodes, edges }) {
  const node = ({ name, box: [x, y, width, height], lines }) => {
    if (!lines[state] && !lines[before]) return null;
    const texts = [name, ...(lines[state] ?? [])];
    const top = y + height / 2 - (texts.length - 1) * 8.5;
    const changed = JSON.stringify(lines[state]) !== JSON.stringify(lines[before]);
    return svg("g", classes({ changed, gone: !lines[state] }), svg("rect", { x, y, width, height, rx: 7 }),
      texts.map((text, line) => svg("text", { x: x + width / 2, y: top + line * 17, ...classes({ title: line === 0 }) }, text)));
  };
  const edge = ({ label, at: [x, y], path: d, reversed, present }) => {
    const path = svg("path", { d, [reversed ? "marker-start" : "marker-end"]: "url(#head)" });
    const flags = classes({ edge: true, changed: present[state] && !present[before], gone: !present[state] });
    return svg("g", { ...flags, visibility: present[state] || present[before] ? "visible" : "hidden" }, path, svg("text", { x, y }, label));
  };
  const head = { id: "head", viewBox: "0 0 10 10", refX: 10, refY: 5, markerWidth: 10, markerHeight: 10, markerUnits: "userSpaceOnUse", orient: "auto-start-reverse" };
  const frame = nodes.map(({ box: [x, y, width, height] }) => svg("rect", { x, y, width, height, visibility: "hidden" }));
  return card(null, svg("svg", {}, svg("marker", head, svg("path", { d: "M0 1L10 5L0 9z" })), frame, edges.map(edge), nodes.map(node)));
}

function table(header, rows, earlier) {
  const row = cells => {
    const old = earlier.find(other => other[0] === cells[0]);
    return html("tr", {}, cells.map((text, column) => html("td", classes({ changed: old?.[column] !== text }), text.replaceAll("->", "→"))));
  };
  return card(null, html("table", {}, header && html("tr", {}, header.map(title => html("th", {}, title))), rows.map(row)));
}

function showState(next, from = Math.max(next - 1, 0)) {
  [state, before] = [next, from];
  const now = trace.states[state], then = trace.states[before];
  const step = state === before && state !== trace.loop ? null : trace.steps[before];
  const source = trace.sources[step?.source];
  const changes = before + 1 === state ? now.changes : [];
  const earlier = header => then.tables.find(other => other.header[0] === header[0])?.rows ?? [];
  $("state").replaceChildren();
  fill($("state"), {}, [
    trace.boards.map(board),
    trace.graph && graph(trace.graph),
    now.values.length > 0 && table(null, now.values, then.values),
    now.tables.map(({ header, rows }) => table(header, rows, earlier(header))),
    changes.length > 0 && card("changed", html("pre", {}, changes.join("\n"))),
    source ? card(`${step.name}  ·  ${source.place}`, html("pre", {}, source.text)) : null,
  ]);
  for (const picture of $("state").querySelectorAll("svg")) {
    const { x, y, width, height } = picture.getBBox();
    fill(picture, { viewBox: `${x - 6} ${y - 6} ${width + 12} ${height + 12}`, width: width + 12, style: `min-width: ${width * 0.7}px` }, []);
  }
  $("slider").value = state;
  $("position").textContent = `state ${state} of ${trace.states.length - 1}` + (now.note ? `: ${now.note}` : "");
  const items = [...$("timeline").children];
  items.forEach((item, index) => item.classList.toggle("current", index === state));
  $("timeline").scrollTop = items[state].offsetTop - $("timeline").clientHeight / 2;
}

function forward() {
  if (state + 1 < trace.states.length) showState(state + 1);
  else if (trace.loop !== null) showState(trace.loop, state);
  else pause();
}

function pause() {
  timer = clearInterval(timer);
  $("play").textContent = "Play";
}

function playOrPause() {
  if (timer) return pause();
  if (state + 1 === trace.states.length) showState(0);
  timer = setInterval(forward, trace.states.length > 40 ? 120 : 550);
  $("play").textContent = "Pause";
}

function showInstance(index) {
  pause();
  const total = command.traces.length;
  instance = (index + total) % total;
  trace = command.traces[instance];
  $("instances").hidden = total < 2;
  $("stage").hidden = !trace;
  $("controls").hidden = $("timeline").hidden = !trace || trace.steps.length === 0;
  if (!trace) return;
  const turn = (text, by) => html("button", { onclick: () => showInstance(instance + by) }, text);
  $("instances").replaceChildren(turn("Previous", -1), turn("Next", 1), `instance ${instance + 1} of ${total}`);
  const item = (number, text, looped, onclick) => html("li", { ...classes({ looped }), onclick }, html("b", {}, number), text);
  const name = index => (index === 0 ? "start" : trace.steps[index - 1].name || trace.states[index].changes[0] || "no change");
  const last = trace.states.length - 1, loop = trace.loop ?? Infinity;
  $("timeline").replaceChildren(...trace.states.map((_, index) => item(String(index), name(index), index >= loop, () => showState(index))));
  if (loop <= last) $("timeline").append(item("↺", `${trace.steps[last].name} back to ${loop}`, true, () => showState(loop, last)));
  $("slider").max = last;
  showState(0);
}

function showCommand(index) {
  command = data.commands[index];
  [...$("commands").children].forEach((button, other) => button.classList.toggle("current", other === index));
  $("name").className = command.status;
  $("name").textContent = `${command.kind} ${command.name}`;
  $("headline").textContent = command.headline;
  $("how").textContent = command.how;
  $("remarks").replaceChildren(...command.remarks.map(remark => card(null, html("pre", {}, remark))));
  showInstance(0);
}

const actions = {
  first: () => showState(0),
  back: () => showState(Math.max(state - 1, 0)),
  play: playOrPause,
  forward,
  last: () => showState(trace.states.length - 1),
};
const keys = { Home: "first", ArrowLeft: "back", " ": "play", ArrowRight: "forward", End: "last" };
for (const [id, action] of Object.entries(actions)) $(id).onclick = action;
$("slider").oninput = event => showState(Number(event.target.value));
document.onkeydown = event => {
  if (!trace || !keys[event.key] || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  actions[keys[event.key]]();
};

// The address may name a command, a state and a theme: #command=1&state=5&theme=dark.
const wanted = new URLSearchParams(location.hash.slice(1));
const root = document.documentElement.dataset;
root.theme = wanted.get("theme") ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
$("theme").onclick = () => (root.theme = root.theme === "dark" ? "light" : "dark");
document.title = `${data.file} · Invar`;
$("file").textContent = data.file;
$("commands").append(...data.commands.map(({ name, status }, index) => html("button", { class: status, onclick: () => showCommand(index) }, name)));
const telling = [({ status }) => status === "failed", ({ traces }) => traces.length > 0, () => true];
const named = Number(wanted.get("command") ?? NaN);
showCommand(named in data.commands ? named : telling.map(test => data.commands.findIndex(test)).find(index => index >= 0));
if (trace && wanted.get("state") in trace.states) showState(Number(wanted.get("state")));
