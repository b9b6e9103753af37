// The selected term with its alternatives, and the concept under the tree's cursor.

const pathLine = (node) => pathAbove(node).length > 0 && paragraph("path", joined(pathAbove(node), " › "));
const definitionLine = (node) => definitionOf(node) && paragraph("definition", text(definitionOf(node)));
const listLine = (lead, words) => words.length > 0 && paragraph("minor", span("lead", `${lead} `), joined(words, "; "));
const note = (message) => paragraph("note", message);

// Redrawing replaces the buttons, so the focus is handed to the one that took the old one's place.
function refill(box, content) {
  const focused = box.contains(document.activeElement) && document.activeElement.dataset.key;
  fill(box, content);
  if (focused) (box.querySelector(`[data-key="${focused}"]`) ?? $("detail")).focus({ preventScroll: true });
}

function drawDetail() {
  const reviewable = reviewing();
  for (const id of ["accept", "reject"]) $(id).disabled = !reviewable || !markedFor(current);
  for (const id of ["choose-parent", "choose-label"]) $(id).disabled = !reviewable;
  $("undo").disabled = !undoable.length;
  if (current < 0) return fill($("detail"), [paragraph("empty", "The list holds no terms.")]);
  const links = linksOf(current);
  const section = (title, wanted) => links.some(wanted) && [
    element("h3", {}, title),
    element("ol", {}, links.map((link, at) => wanted(link) && drawLink(link, at))),
  ];
  const grouped = (labels[current] ?? []).map(labelOf);
  refill($("detail"), [
    element("div", { class: "heading" },
      element("h2", {}, text(labelOf(current))),
      span(`state ${stateOf(current)}`, stateOf(current)),
      decisions.has(current) && element("button", { class: "link", "data-key": "clear", click: clear }, "Clear"),
      reviewable && links.length > 0 && stateOf(current) !== "rejected"
        && element("button", { class: "link", "data-key": "none", click: rejectAll }, "Reject all")),
    definitionLine(current),
    listLine("Grouped with it, each to be decided by itself:", grouped),
    remark(current),
    section("Its place", isPlace),
    section("Other links", (link) => !isPlace(link)),
  ]);
}

function remark(term) {
  if (!isNew(term)) {
    const concept = conceptOf(term);
    if (concept < 0 || concept >= KNOWN) return note("The vocabulary has this term already.");
    const found = note(`The vocabulary has this term already, as ${quoted(concept)}.`);
    return [found, pathLine(concept), definitionLine(concept)];
  }
  if (stateOf(term) !== "accepted" && edgesAt(term).some((edge) => edge.upper === term)) {
    return note("You have accepted links to it, so it will be added: at the top, unless you give it a place.");
  }
  if (markedFor(term)) return null;
  const next = "Choose a parent, or make it a label of a concept.";
  if (stateOf(term) === "rejected") return note(`It is left out of the vocabulary. To keep it, ${next.toLowerCase()}`);
  if (statusOf(term) === "unreadable") return note(`This term has no vector, so nothing was suggested. ${next}`);
  return note(`${suggestedFor(term).length ? "No suggested place is left." : "Nothing was suggested."} ${next}`);
}

function drawLink(link, at) {
  const { other } = link;
  const verdict = verdictOn(current, link);
  const loops = verdict === undefined && wouldLoop(current, link);
  const state = verdict === undefined ? "undecided" : verdict ? "accepted" : "rejected";
  const isMarked = link === markedFor(current);
  const button = (accepted, name, face) => element("button", {
    class: name.toLowerCase(),
    title: name,
    "data-key": `${name}-${at}`,
    "aria-label": `${name}: ${wordsFor(link)} ${labelOf(other)}`,
    "aria-pressed": verdict === accepted,
    disabled: accepted && loops ? "" : null,
    click: () => toggleVerdict(link, accepted),
  }, face);
  return element(
    "li",
    { class: state, value: at + 1, "aria-current": isMarked },
    element("kbd", { class: at < 9 ? null : "blank" }, String(at + 1)),
    paragraph("what",
      span("lead", text(wordsFor(link)), " "),
      element("button", {
        class: "name",
        title: `Show in the tree\n${idOf(other)}`.trim(),
        "data-key": `show-${at}`,
        click: () => showInTree(other),
      }, text(labelOf(other))),
      isTerm(other) && span("tag", stateOf(other) === "undecided" ? "new" : `new, ${stateOf(other)}`)),
    link.row === undefined ? span("confidence", "your choice") : element(
      "span", { class: "confidence gauge", style: `--share:${link.confidence}` },
      span("unseen", "confidence "), link.confidence.toFixed(2)),
    span("verdicts", button(true, "Accept", "✓"), button(false, "Reject", "✕")),
    element("div", { class: "about" },
      pathLine(other),
      definitionLine(other),
      link.role === "label" && listLine("Also called", otherLabelsOf(other)),
      listLine("Supported by", supportersOf(link)),
      sentenceOf(link) && element("blockquote", {}, text(sentenceOf(link))),
      loops && paragraph("minor", "With what you have accepted, this would make a loop."),
      verdict && isPlace(link) && isTerm(other) && stateOf(other) !== "accepted"
        && paragraph("minor", `This adds ${quoted(other)} too, which has no accepted place yet.`),
      isMarked && expectation(link)),
  );
}

function expectation(link) {
  const rows = THRESHOLDS.filter((row) => row.relation === link.relation && row.confidence <= link.confidence);
  const row = rows.sort((a, b) => b.confidence - a.confidence)[0];
  // Far above a threshold, or with every suggestion counted, its precision says little about this one.
  if (!row || row.confidence === 0 || link.confidence - row.confidence > 0.15) return null;
  return paragraph("minor lead", `At ${row.confidence} or more, expect ${percent(row.precision)} to be right.`);
}

function drawPeek(node) {
  if (node < 0 || node === current || node === UNPLACED) {
    return refill($("peek"), [paragraph("minor lead", "Click a concept to read it, or put the term there.")]);
  }
  const button = (role, words) => element("button", { "data-key": role, click: () => choose(role, node) }, words);
  refill($("peek"), [
    element("div", { class: "about" },
      element("h3", {}, text(labelOf(node))),
      definitionLine(node),
      listLine("Also called", otherLabelsOf(node)),
      listLine("Also under", furtherParentsOf(node).map(labelOf)),
      idOf(node) !== labelOf(node) && paragraph("minor lead", text(idOf(node)))),
    reviewing() && element("div", { class: "bar" },
      button("parent", "Put the term under it"), button("label", "Make the term its label")),
  ]);
}
