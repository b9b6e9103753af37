// Keeps accepted links from forming a loop, which the export would refuse.

let acceptedAt = new Map(); // the accepted links that end at each node, as { link, lower, upper }

const edgesAt = (node) => acceptedAt.get(node) ?? [];
const endsOf = (term, link) => (link.role === "child" ? [link.other, term] : [term, link.other]);

function indexAccepted() {
  acceptedAt = new Map();
  for (const term of decisions.keys()) {
    for (const link of acceptedLinksOf(term)) {
      const [lower, upper] = endsOf(term, link);
      for (const end of [lower, upper]) {
        if (!acceptedAt.has(end)) acceptedAt.set(end, []);
        acceptedAt.get(end).push({ link, lower, upper });
      }
    }
  }
}

// Whether accepting the link would put a concept beneath itself, or link it to itself.
function wouldLoop(term, link) {
  if (!acceptedAt.has(term)) return link.other === term;
  const kept = withVerdict(term, link, true).slice(0, -1).map((made) => made.link);
  const displaced = acceptedLinksOf(term).filter((own) => !kept.includes(own));
  const standing = (node) => edgesAt(node).filter((edge) => !displaced.includes(edge.link));
  // A label and its concept are one, so a walk passes between them both ways.
  const reach = (start, upwards) => {
    const reached = new Set([start]);
    for (const node of reached) {
      if (upwards) for (const parent of knownParentsOf(node)) reached.add(parent);
      for (const { link: { role }, lower, upper } of standing(node)) {
        if (role === "label") reached.add(lower).add(upper);
        else if (upwards && role !== "link") reached.add(upper);
      }
    }
    return reached;
  };
  const [lower, upper] = endsOf(term, link);
  if (link.role === "link") return reach(lower, false).has(upper);
  if (reach(upper, true).has(lower)) return true;
  if (link.role !== "label") return false;
  const concept = reach(upper, false);
  const joinsIt = (edge) => concept.has(edge.lower) || concept.has(edge.upper);
  return reach(lower, true).has(upper) || [...reach(lower, false)].some((node) => standing(node).some(joinsIt));
}
