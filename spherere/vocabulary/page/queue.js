// The list of terms, which keeps its order while decisions move them about the tree.

const isNew = (term) => stateOf(term) !== "known";
const FILTERS = new Map([
  ["All new", isNew],
  ["Undecided", (term) => stateOf(term) === "undecided"],
  ["Accepted", (term) => stateOf(term) === "accepted"],
  ["Rejected", (term) => stateOf(term) === "rejected"],
  ["Concepts", (term) => isNew(term) && !isLabel(term)],
  ["Labels", isLabel],
  ["No suggestion", (term) => isNew(term) && !suggestedFor(term).length],
  ["Already known", (term) => !isNew(term)],
]);

// Terms that were grouped with a new concept follow it.
function byConfidence(sign) {
  const head = (term) => (statusOf(term) === "label" && isTerm(conceptOf(term)) ? conceptOf(term) : term);
  const score = (term) => suggestedFor(term).find(isPlace)?.confidence ?? suggestedFor(term)[0]?.confidence ?? -1;
  const [heads, scores] = [TERMS.map(head), TERMS.map((term) => score(head(term)))];
  return [...TERMS].sort((a, b) => {
    const [i, j] = [a - KNOWN, b - KNOWN];
    return sign * (scores[j] - scores[i]) || heads[i] - heads[j] || (heads[j] === b) - (heads[i] === a);
  });
}

const newTermsThenKnown = (nodes) => [...nodes.filter(isTerm), ...TERMS.filter((term) => !isNew(term))];
const ORDERS = new Map([
  ["Surest first", () => byConfidence(1)],
  ["Least sure first", () => byConfidence(-1)],
  ["By branch", () => newTermsThenKnown(flatten(() => true).filter((row) => !row.again).map((row) => row.node))],
  ["A to Z", () => newTermsThenKnown(ALPHABETICAL)],
  ["As listed", () => TERMS],
]);
const SIGNS = { undecided: "", accepted: "✓", rejected: "✕", known: "·" };

let current = -1; // the selected term
let ordered = [];
let queued = [];
const rank = new Int32Array(NODES);
const queueRows = new Rows($("queue"), 44, drawQueueRow, (at) => select(queued[at]));

function sortQueue() {
  ordered = ORDERS.get($("order").value)();
  ordered.forEach((term, at) => (rank[term] = at));
}

function filterQueue() {
  const words = wordsOf($("search").value);
  const matches = (term) => words.every((word) =>
    foldedLabelsOf(term)[0].includes(word) || (markedFor(term) && foldedLabelsOf(markedFor(term).other)[0].includes(word)));
  const found = words.length ? ordered.filter(matches) : ordered;
  queued = found.filter(FILTERS.get($("filter").value));
  for (const option of $("filter").options) {
    option.textContent = `${option.value} (${count(found.filter(FILTERS.get(option.value)).length)})`;
  }
}

const termAfter = () => queued.find((term) => rank[term] > rank[current]);
const termBefore = () => queued.findLast((term) => rank[term] < rank[current]);

function nextUndecided() {
  const open = queued.filter((term) => term !== current && stateOf(term) === "undecided");
  return open.find((term) => rank[term] > rank[current]) ?? open[0];
}

const sign = (term) => element(
  "span", { class: `sign ${stateOf(term)}`, role: "img", "aria-label": stateOf(term) }, SIGNS[stateOf(term)],
);

// The words between a term and the link's other end.
function wordsFor(link) {
  const words = { parent: "under", label: "label of", child: "above" }[link.role];
  return words ?? (link.turned ? `← ${link.relation}` : `${link.relation} →`);
}

function placeInWords(term) {
  const link = markedFor(term);
  if (link) return [text(wordsFor(link)), " ", text(labelOf(link.other))];
  if (stateOf(term) === "known") return ["already in the vocabulary"];
  if (stateOf(term) === "rejected") return ["left out"];
  return [suggestedFor(term).length ? "without a place" : "no suggestion"];
}

function drawQueueRow(at) {
  const term = queued[at];
  return element(
    "div",
    { role: "option", class: stateOf(term), "aria-posinset": at + 1, "aria-setsize": queued.length },
    sign(term),
    text(labelOf(term), "name"),
    span("confidence", markedFor(term)?.confidence?.toFixed(2)),
    span("place", placeInWords(term)),
  );
}

function drawQueue(follow) {
  $("no-terms").hidden = queued.length > 0;
  queueRows.show(queued.length, queued.indexOf(current), follow);
}
