// What the job found, which never changes. A node is a known concept or, from KNOWN on, a term.

const DATA = JSON.parse($("data").textContent);
$("data").remove();
const SUMMARY = DATA.summary;
const LABELS = DATA.concepts.label.concat(DATA.terms.term);
const KNOWN = DATA.concepts.id.length;
const NODES = LABELS.length;
const UNPLACED = NODES; // the branch that holds terms without a place
const WORDING = new Map([
  ["parent", SUMMARY.wording?.hierarchy ?? { relation: "broader", turned: false }],
  ["label", SUMMARY.wording?.synonymy ?? { relation: "synonym", turned: false }],
]);

const decoded = (column, row) => column.names[column.codes[row]];
const isTerm = (node) => node >= KNOWN && node < NODES;
const labelOf = (node) => (node === UNPLACED ? "Without a place" : LABELS[node]);
const idOf = (node) => DATA.concepts.id[node] ?? "";
const otherLabelsOf = (node) => DATA.concepts.others[node] ?? [];
const knownParentsOf = (node) => DATA.concepts.parents[node] ?? [];
const definitionOf = (node) => DATA.concepts.definition[node] ?? DATA.terms.definition[node - KNOWN] ?? "";
const statusOf = (term) => decoded(DATA.terms.status, term - KNOWN);
const conceptOf = (term) => DATA.terms.concept[term - KNOWN];

const TERMS = DATA.terms.term.map((_, row) => KNOWN + row);
const NEW_TERMS = TERMS.filter((term) => statusOf(term) !== "known");
const TERM_NAMED = new Map(TERMS.map((term) => [LABELS[term], term]));
const CONCEPT_WITH_ID = new Map(DATA.concepts.id.map((id, node) => [id, node]));
const ALPHABETICAL = (() => {
  const { compare } = new Intl.Collator(undefined, { numeric: true });
  return [...DATA.concepts.id.keys(), ...NEW_TERMS].sort((a, b) => compare(LABELS[a], LABELS[b]));
})();

// A link joins a term to `other`, which is the subject if the link is `turned`.
// A suggested link also has a confidence, and its row. One that gives the term a place is a parent or a label.
const isPlace = (link) => WORDING.has(link.role);
const sameLink = (a, b) => a.other === b.other && a.relation === b.relation && a.role === b.role
  && (a.role !== "link" || a.turned === b.turned);
const chosenLink = (role, other) => ({ role, other, ...WORDING.get(role) });

const SUGGESTED = TERMS.map((term) => {
  const { starts, other, role, relation, turned, thousandths } = DATA.suggestions;
  const links = [];
  for (let row = starts[term - KNOWN]; row < starts[term - KNOWN + 1]; row++) {
    links.push({
      role: decoded(role, row),
      other: other[row],
      relation: decoded(relation, row),
      turned: turned[row] === 1,
      confidence: thousandths[row] / 1000,
      row,
    });
  }
  // What the term's status says of it comes first, and the rest stay in order of confidence.
  const first = links.findIndex((link) =>
    statusOf(term) === "label" ? link.role === "label" && link.other === conceptOf(term) : link.role === "parent");
  if (first > 0) links.unshift(...links.splice(first, 1));
  return links;
});
const suggestedFor = (term) => SUGGESTED[term - KNOWN];

const sentenceOf = (link) => DATA.suggestions.sentences[link.row];

function supportersOf(link) {
  if (link.row === undefined) return [];
  const { supporters, supporterStarts: starts } = DATA.suggestions;
  return supporters.codes.slice(starts[link.row], starts[link.row + 1]).map((code) => supporters.names[code]);
}

// Searches ignore case and accents, and take words in any order.
const fold = (words) => words.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").toLowerCase();
const wordsOf = (query) => fold(query).split(/\s+/).filter(Boolean);
const folded = new Array(NODES);
const foldedLabelsOf = (node) => (folded[node] ??= [LABELS[node], ...otherLabelsOf(node)].map(fold));
