// Where everything stands in the tree, given the decisions so far.

// Each known concept's first parent, as in the review sheet's paths, or -1.
// A cycle hangs from a parent outside it, or else stands at the top.
const KNOWN_ABOVE = (() => {
  const above = Int32Array.from(DATA.concepts.parents, (parents) => parents[0] ?? -1);
  const rooted = new Uint8Array(KNOWN);
  const cycles = [];
  for (const start of above.keys()) {
    const way = new Set();
    let node = start;
    for (; node >= 0 && !rooted[node] && !way.has(node); node = above[node]) way.add(node);
    if (way.has(node)) {
      const steps = [...way];
      cycles.push(steps.slice(steps.indexOf(node)));
      above[node] = -1;
    }
    for (const step of way) rooted[step] = 1;
  }
  const topOf = (node) => {
    while (above[node] >= 0) node = above[node];
    return node;
  };
  for (const cycle of cycles) {
    const outside = (node) => knownParentsOf(node).find((parent) => topOf(parent) !== cycle[0]);
    const exit = cycle.find((node) => outside(node) !== undefined);
    if (exit === undefined) continue;
    const parent = outside(exit);
    above[cycle[0]] = knownParentsOf(cycle[0])[0];
    above[exit] = parent;
  }
  return above;
})();

// All that follows is derived by `arrange`.
const above = new Int32Array(NODES + 1).fill(-1);
const marked = new Array(TERMS.length); // the link that a term is shown by: accepted, or next to be decided
const states = new Array(TERMS.length);

const markedFor = (term) => marked[term - KNOWN];
const stateOf = (term) => states[term - KNOWN];
const isLabel = (node) => isTerm(node) && markedFor(node)?.role === "label";

function arrange() {
  indexAccepted();
  above.set(KNOWN_ABOVE);
  for (const term of TERMS) judge(term);
  for (const term of NEW_TERMS) hang(term);
  cutCycles();
}

const isLeftOut = (node) => decisions.has(node) && !acceptedLinksOf(node).length
  && suggestedFor(node).every((link) => !isPlace(link) || verdictOn(node, link) === false);
const isOpen = (term, link) => verdictOn(term, link) === undefined && !isLeftOut(link.other) && !wouldLoop(term, link);

// A term is settled by its place. Where no place was suggested, its other links settle it.
function judge(term) {
  const links = suggestedFor(term);
  const placeable = links.some(isPlace);
  const accepted = acceptedLinksOf(term);
  const settling = accepted.find(isPlace) ?? (placeable ? undefined : accepted[0]);
  const link = settling ?? links.find((next) => isPlace(next) === placeable && isOpen(term, next));
  marked[term - KNOWN] = link;
  if (statusOf(term) === "known") states[term - KNOWN] = "known";
  else if (!decisions.has(term) || (link && !settling)) states[term - KNOWN] = "undecided";
  else states[term - KNOWN] = accepted.length ? "accepted" : "rejected";
}

function hang(term) {
  const link = markedFor(term);
  above[term] = link && isPlace(link) ? named(link.other) : UNPLACED;
}

// What hangs from a term that was accepted as a label belongs to the concept that the label names.
function named(node) {
  if (!isTerm(node)) return node;
  const seen = new Set();
  while (isLabel(node) && stateOf(node) === "accepted" && !seen.has(node)) {
    seen.add(node);
    node = markedFor(node).other;
  }
  if (isTerm(node) && stateOf(node) === "known") return conceptOf(node) < 0 ? UNPLACED : conceptOf(node);
  return node;
}

// New terms may be suggested as each other's parents. The least sure falls back on a known concept.
function cutCycles() {
  const reachedFrom = new Int32Array(NODES).fill(-1);
  const sureness = (term) => (stateOf(term) === "accepted" ? 2 : markedFor(term).confidence);
  for (const start of NEW_TERMS) {
    let node = start;
    for (; isTerm(node) && reachedFrom[node] < 0; node = above[node]) reachedFrom[node] = start;
    if (!isTerm(node) || reachedFrom[node] !== start) continue;
    let weakest = node;
    for (let next = above[node]; next !== node; next = above[next]) {
      if (sureness(next) < sureness(weakest)) weakest = next;
    }
    const instead = stateOf(weakest) === "undecided"
      && suggestedFor(weakest).find((link) => isPlace(link) && link.other < KNOWN && isOpen(weakest, link));
    if (instead) marked[weakest - KNOWN] = instead;
    above[weakest] = instead ? instead.other : UNPLACED;
  }
}

function ancestorsOf(node) {
  const line = [];
  for (let next = above[node]; next >= 0; next = above[next]) line.push(next);
  return line.reverse();
}

const pathAbove = (node) => ancestorsOf(node).filter((step) => step !== UNPLACED).map(labelOf);

function furtherParentsOf(node) {
  const known = knownParentsOf(node);
  if (!acceptedAt.has(node) && known.length <= (above[node] < 0 ? 0 : 1)) return [];
  const accepted = edgesAt(node).filter((edge) => edge.lower === node && edge.link.role !== "link");
  const parents = new Set([...known, ...accepted.map((edge) => named(edge.upper))]);
  return [...parents].filter((parent) => parent !== above[node] && parent !== node);
}
