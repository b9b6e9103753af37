// What the reviewer has decided: for each term, a list of { link, accepted }. Lists are replaced, never edited.

const decisions = new Map();
const undoable = [];

const decisionsOf = (term) => decisions.get(term) ?? [];
// True, false, or undefined while the link is undecided.
const verdictOn = (term, link) => decisions.get(term)?.find((made) => sameLink(made.link, link))?.accepted;
const acceptedLinksOf = (term) => decisionsOf(term).filter((made) => made.accepted).map((made) => made.link);
const asSuggested = (term, link) => suggestedFor(term).find((other) => sameLink(other, link)) ?? link;

// The suggestions, then what the reviewer chose; places before other links.
function linksOf(term) {
  const chosen = decisionsOf(term).map((made) => made.link).filter((link) => link.row === undefined);
  const links = [...suggestedFor(term), ...chosen];
  return [...links.filter(isPlace), ...links.filter((link) => !isPlace(link))];
}

// The term's list once `link` has that verdict. A label names one concept, and has no parents of its own.
function withVerdict(term, link, accepted, alone = false) {
  const displaced = ({ link: other, accepted: was }) => {
    const [bothPlaces, anyLabel] = [isPlace(link) && isPlace(other), [link.role, other.role].includes("label")];
    return accepted && was && (bothPlaces ? alone || anyLabel : anyLabel && link.other === other.other);
  };
  const kept = decisionsOf(term).filter((made) => !sameLink(made.link, link) && !displaced(made));
  return accepted === undefined ? kept : [...kept, { link, accepted }];
}

// A link between two new terms may be suggested for both. The later verdict stands, or the export would refuse them.
function withoutContradictions(term, list) {
  const contradicted = (other) => (theirs) => theirs.link.other === term && list.some(({ link, accepted }) =>
    link.other === other && link.relation === theirs.link.relation && link.turned !== theirs.link.turned
    && accepted !== theirs.accepted);
  return [...new Set(list.map((made) => made.link.other))]
    .filter((other) => decisionsOf(other).some(contradicted(other)))
    .map((other) => [other, decisionsOf(other).filter((theirs) => !contradicted(other)(theirs))]);
}

function setDecisions(term, list) {
  if (list.length) decisions.set(term, list);
  else decisions.delete(term);
}

// `changes` are pairs of a term and its new list, and are undone together. `term` is the one being reviewed, if any.
function record(changes, term) {
  undoable.push({ term, changes: changes.map(([changed]) => [changed, decisionsOf(changed)]) });
  applyChanges(changes);
}

function applyChanges(changes) {
  for (const [term, list] of changes) setDecisions(term, list);
  save(changes.map(([term]) => term));
  arrange();
}
