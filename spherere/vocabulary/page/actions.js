// What the keys and the buttons do.

const described = (term, link) => `${quoted(term)} ${wordsFor(link)} ${quoted(link.other)}`;
const reviewing = () => current >= 0 && isNew(current);

function select(term, keepBranches = false) {
  if (term === undefined) return;
  const open = keepBranches ? [...revealed] : [];
  if (term !== current) $("detail").scrollTop = 0;
  current = term;
  reveal(isNew(term) ? term : named(term));
  for (const branch of open) revealed.add(branch);
  drawQueue(true);
  drawTree(true);
  drawDetail();
  $("detail").querySelector('[aria-current="true"] .what')?.scrollIntoView({ block: "nearest" });
  // In the list and the tree, a screen reader speaks the active row by itself.
  const spoken = [$("queue"), $("tree")].includes(document.activeElement);
  fill($("announced"), spoken ? [] : [`${labelOf(term)}, ${stateOf(term)}, `, placeInWords(term)]);
}

function drawAll(follow = false) {
  growTree();
  filterQueue();
  drawProgress();
  if (follow && current >= 0) return select(current);
  drawQueue();
  drawTree();
  drawDetail();
}

function decide(list, message, goOn) {
  record([[current, list], ...withoutContradictions(current, list)], current);
  growTree();
  filterQueue();
  drawProgress();
  const leaving = goOn && stateOf(current) !== "undecided";
  const next = leaving ? nextUndecided() : undefined;
  select(next ?? current);
  say(leaving && next === undefined ? `${message} No term in this list is undecided.` : message);
}

function accept(link, alone) {
  if (!reviewing() || !link) return;
  if (wouldLoop(current, link)) return say(`${described(current, link)} would make a loop.`, true);
  decide(withVerdict(current, link, true, alone), `Accepted ${described(current, link)}.`, alone);
}

function acceptMarked() {
  if (!reviewing()) return;
  if (stateOf(current) === "accepted") select(nextUndecided());
  else accept(markedFor(current), true);
}

function rejectMarked() {
  const link = reviewing() && markedFor(current);
  if (!link) return;
  const goOn = stateOf(current) === "undecided";
  decide(withVerdict(current, link, false), `Rejected ${described(current, link)}.`, goOn);
}

function rejectAll() {
  const list = reviewing() ? suggestedFor(current).map((link) => ({ link, accepted: false })) : [];
  if (list.length) decide(list, `Rejected every suggestion for ${quoted(current)}.`, true);
}

function toggleVerdict(link, accepted) {
  if (verdictOn(current, link) === accepted) {
    decide(withVerdict(current, link, undefined), `Took back the decision on ${described(current, link)}.`);
  } else if (accepted) accept(link, false);
  else decide(withVerdict(current, link, false), `Rejected ${described(current, link)}.`);
}

function pickNumber(number, asWell) {
  const link = reviewing() && linksOf(current)[number - 1];
  if (!link) return;
  if (asWell || !isPlace(link)) toggleVerdict(link, true);
  else accept(link, true);
}

// A chosen parent joins those accepted, and the term stays selected, to be seen in its new place.
function choose(role, node) {
  accept(asSuggested(current, chosenLink(role, node)), false);
}

function chooseAny(role) {
  if (!reviewing()) return;
  const title = role === "parent" ? `A parent for ${quoted(current)}` : `${quoted(current)} is a label of`;
  const refuse = (node) => wouldLoop(current, chosenLink(role, node)) && "would make a loop";
  openPicker(title, (node) => choose(role, node), refuse);
}

function findConcept() {
  openPicker("Find a concept", (node) => {
    if (isTerm(node)) select(node);
    else showInTree(node);
    $("tree").focus();
  });
}

function clear() {
  if (decisions.has(current)) decide([], `Cleared the decisions on ${quoted(current)}.`);
}

function undo() {
  if (!undoable.length) return say("There is nothing to undo.");
  const { term, changes } = undoable.pop();
  applyChanges(changes);
  current = term ?? current;
  drawAll(true);
  say(term === undefined ? "Undid the loading." : `Undid the last decision on ${quoted(term)}.`);
}
