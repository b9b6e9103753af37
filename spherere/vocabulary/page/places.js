// Where everything stands in the tree, given the decisions so far.

// Each known concept's parent on a shortest way to the top, or -1. A cycle without a way out is cut.
const KNOWN_ABOVE = (() => {
  const above = new Int32Array(KNOWN).fill(-2);
  const children = Array.from({ length: KNOWN }, () => []);
  const nodes = [...above.keys()];
  for (const node of nodes) for (const parent of knownParentsOf(node)) children[parent].push(node);
  const descend = (reached) => {
    for (const top of reached) above[top] = -1;
    for (const node of reached) {
      for (const child of children[node]) {
        if (above[child] !== -2) continue;
        above[child] = node;
        reached.push(child);
      }
    }
  };
  descend(nodes.filter((node) => !knownParentsOf(node).length));
  for (let node of nodes) {
    if (above[node] !== -2) continue;
    for (const seen = new Set(); !seen.has(node); node = knownParentsOf(node)[0]) seen.add(node);
    descend([node]);
  }
  return above;
})();

// All that follows is derived by `arrange`.
const above = new Int32Array(NODES + 1).fill(-1);
const marked = new Array(TERMS.length); // the link that a term is shown by: accepted, or next to be decided
const states = new Array(TERMS.length);
let acceptedAbove = new Map();
let acceptedOnto = new Set();

const markedFor = (term) => marked[term - KNOWN];
const stateOf = (term) => states[term - KNOWN];
const isLabel = (node) => isTerm(node) && markedFor(node)?.role === "label";

function arrange() {
  acceptedAbove = new Map();
  for (const term of decisions.keys()) {
    for (const link of acceptedLinksOf(term)) {
      if (link.role === "link") continue;
      const [lower, upper] = endsOf(term, link);
      acceptedAbove.set(lower, [...(acceptedAbove.get(lower) ?? []), upper]);
    }
  }
  acceptedOnto = new Set([...acceptedAbove.values()].flat());
  above.set(KNOWN_ABOVE);
  for (const term of TERMS) judge(term);
  for (const term of NEW_TERMS) hang(term);
  cutCycles();
}

const endsOf = (term, link) => (link.role === "child" ? [link.other, term] : [term, link.other]);

// Whether the link, with those accepted, would put a concept beneath itself.
function wouldLoop(term, link) {
  if (link.role === "link") return false;
  const [lower, upper] = endsOf(term, link);
  if (isTerm(lower) && !acceptedOnto.has(lower)) return lower === upper;
  const reached = new Set([upper]);
  for (const node of reached) {
    for (const parent of [...knownParentsOf(node), ...(acceptedAbove.get(node) ?? [])]) reached.add(parent);
  }
  return reached.has(lower);
}

const isOpen = (term, link) => verdictOn(term, link) === undefined && !wouldLoop(term, link);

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
  if (known.length === (above[node] < 0 ? 0 : 1) && node < KNOWN && !acceptedAbove.has(node)) return [];
  const parents = new Set([...known, ...(acceptedAbove.get(node) ?? []).map(named)]);
  return [...parents].filter((parent) => parent !== above[node] && parent !== node);
}
