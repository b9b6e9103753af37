// The tree. A concept's branch is drawn once; under each further parent, a row points to it.

const TOP = NODES + 1;
const toggled = new Map(); // branches that the reviewer opened or closed
let revealed = new Set(); // branches that lead to what was last selected or found
let children = []; // ~node stands for a node under a further parent
let labels = [];
let newBeneath = new Int32Array(0);
let treeRows = [];
let cursor = { node: -1 };
const treeList = new Rows($("tree"), 26, drawTreeRow, (at, event) => {
  const row = treeRows[at];
  if (event.target.closest(".twisty")) toggle(row);
  else enter(row);
});

function growTree() {
  [children, labels] = [new Array(TOP + 1), new Array(TOP + 1)];
  for (const node of ALPHABETICAL) {
    const under = isLabel(node) && above[node] !== UNPLACED ? labels : children;
    (under[above[node] < 0 ? TOP : above[node]] ??= []).push(node);
    for (const parent of furtherParentsOf(node)) (children[parent] ??= []).push(~node);
  }
  if (children[UNPLACED]) (children[TOP] ??= []).push(UNPLACED);
  const downwards = [...(children[TOP] ?? [])];
  for (const node of downwards) {
    for (const next of labels[node] ?? []) downwards.push(next);
    for (const next of children[node] ?? []) if (next >= 0) downwards.push(next);
  }
  newBeneath = new Int32Array(TOP);
  for (const node of downwards.reverse()) {
    if (above[node] >= 0) newBeneath[above[node]] += newBeneath[node] + isTerm(node);
  }
}

// A concept's new labels stay with it even when its branch is closed.
function flatten(isExpanded, isShown = () => true) {
  const rows = [];
  const stack = [];
  const push = (entries, parent, level) => {
    for (let at = entries.length - 1; at >= 0; at--) {
      const again = entries[at] < 0;
      stack.push({ node: again ? ~entries[at] : entries[at], again, parent, level, place: at + 1, among: entries.length });
    }
  };
  push((children[TOP] ?? []).filter(isShown), -1, 1);
  while (stack.length) {
    const row = stack.pop();
    rows.push(row);
    if (row.again) continue;
    const beneath = children[row.node]?.filter(isShown) ?? [];
    row.expanded = beneath.length ? isExpanded(row.node) : null;
    push([...(labels[row.node] ?? []), ...(row.expanded ? beneath : [])], row.node, row.level + 1);
  }
  return rows;
}

function drawTree(follow) {
  const [allNew, onlyNew] = [$("all-new").checked, $("only-new").checked];
  treeRows = flatten(
    (node) => toggled.get(node) ?? (revealed.has(node) || (allNew && newBeneath[node] > 0)),
    (entry) => !onlyNew || isTerm(entry < 0 ? ~entry : entry) || newBeneath[entry] > 0 || revealed.has(entry),
  );
  const isCursor = (row) => row.node === cursor.node && (cursor.again ? row.parent === cursor.parent : !row.again);
  treeList.show(treeRows.length, treeRows.findIndex(isCursor), follow);
  drawBranch();
  drawPeek(cursor.node);
}

// The ancestors that have scrolled out of view.
function drawBranch() {
  const row = treeRows[Math.round($("tree").scrollTop / treeList.height)];
  const path = row?.parent >= 0 ? [...ancestorsOf(row.parent), row.parent].slice(-6).map(labelOf) : ["The top of the tree"];
  fill($("branch"), [element("span", { dir: "ltr" }, joined(path, " › "))]);
}

function reveal(node) {
  cursor = { node };
  revealed = new Set(node < 0 ? [] : [...ancestorsOf(node), node]);
  for (const branch of revealed) if (toggled.get(branch) === false) toggled.delete(branch);
}

function showInTree(node) {
  reveal(named(node));
  drawTree(true);
}

function toggle(row) {
  toggled.set(row.node, !row.expanded);
  drawTree();
}

function enter(row) {
  if (row.again) return showInTree(row.node);
  // The branches on view stay open, or the row would move from under the pointer.
  if (isTerm(row.node)) return select(row.node, true);
  cursor = row;
  revealed.add(row.node);
  drawTree();
}

function drawTreeRow(at) {
  const { node, again, level, expanded, place, among } = treeRows[at];
  const names = [
    isTerm(node) && `new ${stateOf(node)}`, node === current && "current", again && "again", node === UNPLACED && "group",
  ];
  return element(
    "div",
    {
      role: "treeitem",
      class: names.filter(Boolean).join(" "),
      style: `--level:${Math.min(level - 1, 14)}`,
      title: labelOf(node),
      "aria-level": level,
      "aria-expanded": expanded ?? null,
      "aria-posinset": place,
      "aria-setsize": among,
    },
    element("span", { class: typeof expanded === "boolean" ? "twisty" : "leaf", "aria-hidden": true }),
    isTerm(node) && sign(node),
    text(labelOf(node), "name"),
    isTerm(node) && span(isLabel(node) ? "tag label" : "tag", isLabel(node) ? "label" : "new"),
    again && span("aside", "also here ↗"),
    expanded === false && newBeneath[node] > 0 && span("aside", `${count(newBeneath[node])} new`),
  );
}

$("tree").addEventListener("scroll", drawBranch);
$("tree").addEventListener("keydown", (event) => {
  const at = Math.max(0, treeList.active);
  const row = treeRows[at];
  const move = (to) => {
    cursor = treeRows[Math.max(0, Math.min(to, treeRows.length - 1))];
    drawTree(true);
  };
  const action = {
    ArrowDown: () => move(treeList.active + 1),
    ArrowUp: () => move(at - 1),
    Home: () => move(0),
    End: () => move(Infinity),
    ArrowRight: () => (row.expanded === false ? toggle(row) : row.expanded && move(at + 1)),
    ArrowLeft: () => (row.expanded ? toggle(row)
      : row.level > 1 && move(treeRows.findIndex((other) => other.node === row.parent && !other.again))),
    Enter: () => enter(row),
  }[event.key];
  if (!action || !row || event.altKey || event.metaKey) return;
  event.preventDefault();
  action();
});
