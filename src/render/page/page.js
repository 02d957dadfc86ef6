// Shows the facts of a chosen step, and the explanation of a chosen fact.
// inspection.rs writes the data. Text from it is only ever set as text.

/**
 * @typedef {[text: string, item: number | null]} Entry
 * @typedef {[heading: string, entries: Entry[]]} Group
 * @typedef {[wordsAndCode: string[], rules: number[], children: number[], open: boolean]} Item
 * @typedef {{name: string, repeats: number | null, steps: Group[][], given: Group[]}} Lane
 * @typedef {{cite: string, text: string, target: string}} Rule
 * @typedef {{title: string, lanes: Lane[], items: Item[], rules: Rule[]}} Inspection
 * @typedef {{element: SVGGElement, node: number, first: number, last: number}} Mark
 * @typedef {Inspection & {diagram: Element, marks: Mark[]}} Panel
 * @typedef {{panel: Panel, mark: Mark, step: number}} Choice
 */

/** How many sentences of an explanation are unfolded at first. */
const UNFOLDED = 24;

/** The levels of an explanation past which a narrow screen, and a wide one, indent no further. */
const [DEEP, DEEPER] = [6, 20];

/** @type {Choice | undefined} */
let chosen;

/** @param {string} id */
function part(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @template {keyof HTMLElementTagNameMap} Name
 * @param {Name} name
 * @param {Partial<HTMLElementTagNameMap[Name]>} properties
 * @param {(Node | string)[]} children
 */
function make(name, properties, ...children) {
  const element = Object.assign(document.createElement(name), properties);
  element.append(...children);
  return element;
}

/**
 * A sentence and its rules. Its causes are built when it is first unfolded.
 * @param {Panel} panel
 * @param {number} index
 * @param {number} level 0 for the fact that was chosen
 * @param {{left: number}} room how many more sentences may be unfolded now
 * @returns {HTMLElement}
 */
function explanation(panel, index, level, room) {
  const [pieces, cited, children, open] = panel.items[index];
  const sentence = [
    make("span", { className: "level" }, `${level}`),
    ...pieces.map((piece, at) => (at % 2 === 0 ? piece : make("code", {}, piece))),
  ];
  const rules = cited.map((position) => {
    const { cite, text, target } = panel.rules[position];
    const link = document.getElementById(target) ? make("a", { href: `#${target}` }, cite) : cite;
    return make("p", { className: "cited" }, link, " ", make("code", {}, text));
  });
  if (children.length === 0) {
    const rest = open ? "; its causes are left out of this page" : "";
    return make("div", {}, make("p", { className: "leaf" }, ...sentence, rest), ...rules);
  }
  const causes = make("div", { className: "causes" });
  causes.classList.toggle("deep", level >= DEEP);
  causes.classList.toggle("deeper", level >= DEEPER);
  const details = make("details", {}, make("summary", {}, ...sentence), ...rules, causes);
  /** @param {{left: number}} room */
  const fill = (room) => {
    room.left -= children.length;
    causes.append(...children.map((child) => explanation(panel, child, level + 1, room)));
  };
  if (room.left > 0) {
    fill(room);
    details.open = true;
  } else {
    details.addEventListener("toggle", () => fill({ left: UNFOLDED / 2 }), { once: true });
  }
  return details;
}

/**
 * @param {Panel} panel
 * @param {Entry} entry
 */
function fact(panel, [text, item]) {
  if (item === null) return make("span", {}, text);
  const button = make("button", { type: "button", ariaPressed: "false" }, text);
  button.addEventListener("click", () => {
    for (const other of part("facts").querySelectorAll("button")) {
      other.ariaPressed = String(other === button);
    }
    part("why").replaceChildren(explanation(panel, item, 0, { left: UNFOLDED }));
    part("why").scrollTop = 0;
    button.scrollIntoView({ block: "nearest" });
  });
  return button;
}

/**
 * @param {Panel} panel
 * @param {Lane} lane
 * @param {number} step
 */
function inspect(panel, lane, step) {
  const looping = lane.repeats !== null && step >= lane.repeats ? ", in its loop" : "";
  const title = make("span", {}, `${panel.title}:`);
  part("place").replaceChildren(title, ` node ${lane.name}, step ${step}${looping}`);
  const groups = [...lane.steps[step], ...lane.given].flatMap(([heading, entries]) => [
    make("dt", {}, heading),
    make("dd", {}, ...entries.map((entry) => fact(panel, entry))),
  ]);
  part("facts").replaceChildren(...(groups.length > 0 ? groups : [make("dt", {}, "No facts")]));
  part("facts").scrollTop = 0;
  const explains = part("facts").querySelector("button") !== null;
  part("why").textContent = explains ? "Choose a fact to see why it holds, or why it does not." : "";
  part("earlier").ariaDisabled = String(step === 0);
  part("later").ariaDisabled = String(step === lane.steps.length - 1);
  part("inspector").hidden = false;
}

/**
 * Marks a step and its arrows, or removes that marking.
 * @param {Choice} choice
 * @param {boolean} on
 */
function highlight({ panel, mark }, on) {
  mark.element.ariaCurrent = String(on);
  const arrows = panel.diagram.querySelectorAll(`[data-marks~="${mark.element.dataset.mark}"]`);
  for (const arrow of arrows) arrow.classList.toggle("near", on);
}

/**
 * Does nothing if the node has no such step.
 * @param {Panel} panel
 * @param {number} node
 * @param {number} step
 */
function choose(panel, node, step) {
  const mark = panel.marks.find((one) => one.node === node && one.first <= step && step <= one.last);
  if (!mark) return;
  if (chosen) highlight(chosen, false);
  chosen = { panel, mark, step };
  highlight(chosen, true);
  for (const other of panel.marks) other.element.tabIndex = other === mark ? 0 : -1;
  inspect(panel, panel.lanes[node], step);
  reveal(mark);
}

/**
 * Scrolls to a mark. If its text does not fit on the screen, the mark itself does.
 * @param {Mark} mark
 */
function reveal({ element }) {
  for (const shown of [element, element.querySelector(".dot")]) {
    shown?.scrollIntoView({ block: "nearest", inline: "nearest" });
  }
}

/**
 * Keeps the names of a diagram's lanes at the top of the screen while the lanes pass under them.
 * CSS cannot: a figure scrolls sideways, so nothing in it sticks to the page.
 * @param {SVGSVGElement} diagram
 */
function pinNames(diagram) {
  const names = /** @type {SVGGElement} */ (diagram.querySelector(".names"));
  const { top, height } = diagram.getBoundingClientRect();
  const [whole, own] = [diagram.viewBox.baseVal.height, names.getBBox()];
  const hidden = Math.min((-top * whole) / height, whole - own.height);
  names.setAttribute("transform", `translate(0 ${Math.max(hidden - own.y, 0)})`);
}

/**
 * The mark on the next lane to one side that is nearest in height.
 * @param {Panel} panel
 * @param {Mark} mark
 * @param {number} side -1 or 1
 */
function beside(panel, mark, side) {
  /** @param {Mark} other */
  const across = (other) => (other.node - mark.node) * side;
  /** @param {Mark} other */
  const apart = (other) => Math.abs(other.element.getBBox().y - mark.element.getBBox().y);
  const others = panel.marks.filter((other) => across(other) > 0);
  return others.sort((a, b) => across(a) - across(b) || apart(a) - apart(b)).at(0) ?? mark;
}

/**
 * @param {Panel} panel
 * @param {Mark} mark
 * @param {KeyboardEvent} event
 */
function navigate(panel, mark, event) {
  if (event.altKey || event.ctrlKey || event.metaKey) return;
  const step = chosen?.mark === mark ? chosen.step : mark.first;
  if (event.key === "ArrowUp" || event.key === "ArrowDown") {
    choose(panel, mark.node, step);
    choose(panel, mark.node, step + (event.key === "ArrowUp" ? -1 : 1));
    chosen?.mark.element.focus();
  } else if (event.key === "ArrowLeft" || event.key === "ArrowRight") {
    const next = beside(panel, mark, event.key === "ArrowLeft" ? -1 : 1);
    choose(panel, next.node, next.first);
    next.element.focus();
  } else if (event.key === "Enter" || event.key === " ") {
    choose(panel, mark.node, step);
    (part("facts").querySelector("button") ?? part("close")).focus();
  } else {
    return;
  }
  event.preventDefault();
}

function close() {
  if (!chosen) return;
  highlight(chosen, false);
  part("inspector").hidden = true;
  chosen.mark.element.focus({ preventScroll: true });
  reveal(chosen.mark);
  chosen = undefined;
}

/**
 * @param {Inspection} inspection
 * @param {Element} diagram
 */
function attach(inspection, diagram) {
  const elements = /** @type {NodeListOf<SVGGElement>} */ (diagram.querySelectorAll(".step"));
  const marks = Array.from(elements, (element) => {
    const { node, first, last } = element.dataset;
    return { element, node: Number(node), first: Number(first), last: Number(last) };
  });
  const panel = { ...inspection, diagram, marks };
  for (const mark of marks) {
    const { element, node, first } = mark;
    const words = Array.from(element.querySelectorAll("text"), (text) => text.textContent);
    element.role = "button";
    element.ariaLabel = `node ${panel.lanes[node].name}, step ${words.join(", ")}`;
    element.tabIndex = mark === marks[0] ? 0 : -1;
    element.addEventListener("click", () => choose(panel, node, first));
    element.addEventListener("keydown", (event) => navigate(panel, mark, event));
  }
}

/** @param {number} steps */
function move(steps) {
  if (chosen) choose(chosen.panel, chosen.mark.node, chosen.step + steps);
}

/** @type {Inspection[]} */
const inspections = JSON.parse(part("data").textContent ?? "[]");
const diagrams = /** @type {NodeListOf<SVGSVGElement>} */ (document.querySelectorAll(".diagram"));
diagrams.forEach((diagram, at) => attach(inspections[at], diagram));
for (const event of ["scroll", "resize"]) {
  window.addEventListener(event, () => diagrams.forEach(pinNames));
}
part("earlier").addEventListener("click", () => move(-1));
part("later").addEventListener("click", () => move(1));
part("close").addEventListener("click", close);
document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") close();
});
