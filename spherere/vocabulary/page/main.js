// The header, the keys, and the start.

const THRESHOLDS = (SUMMARY.thresholds ?? []).filter((row) => row.precision !== null);

function drawHeader() {
  $("vocabulary").textContent = SUMMARY.vocabulary || "the vocabulary";
  document.title = `Review: ${$("vocabulary").textContent}`;
  $("version").textContent = `${counted(KNOWN, "known concept")} · spherere ${DATA.version}`;
  const expected = Object.entries(SUMMARY.expected_precision ?? {}).filter(([, share]) => share !== null)
    .map(([best, share]) => `${percent(share)} of the best ${count(Number(best))}`);
  if (expected.length) $("expected").textContent = `Precision to expect: ${expected.join(", ")}.`;
  else if (!THRESHOLDS.length) $("expected").textContent = "The precision of these suggestions was not measured.";
  if (!KNOWN) $("measured").textContent = "As on other lists: nothing of this field has checked it.";
  $("show-precision").hidden = !THRESHOLDS.length;
  fill($("thresholds"), THRESHOLDS.map((row) => element(
    "tr", {},
    element("td", {}, text(row.relation)),
    [`≥ ${row.confidence}`, count(row.suggestions), percent(row.precision), count(row.rehearsed)]
      .map((cell) => element("td", { class: "number" }, cell)),
  )));
}

function drawProgress() {
  const [accepted, rejected] = ["accepted", "rejected"].map((state) => states.filter((other) => other === state).length);
  fill($("progress"), [
    element("b", {}, `${count(accepted + rejected)} of ${count(NEW_TERMS.length)}`),
    ` decided: ${count(accepted)} accepted, ${count(rejected)} rejected`,
  ]);
  $("accepted-share").style.width = `${(100 * accepted) / (NEW_TERMS.length || 1)}%`;
  $("rejected-share").style.width = `${(100 * rejected) / (NEW_TERMS.length || 1)}%`;
}

function narrowQueue() {
  filterQueue();
  if (queued.length) select(queued.includes(current) ? current : queued[0]);
  else drawQueue();
}

const MOVES = new Map([
  ["arrowdown", () => select(termAfter())],
  ["j", () => select(termAfter())],
  ["arrowup", () => select(termBefore())],
  ["k", () => select(termBefore())],
  ["home", () => select(queued[0])],
  ["end", () => select(queued.at(-1))],
  ["n", () => select(nextUndecided())],
]);
const COMMANDS = new Map([
  ["a", acceptMarked],
  ["r", (event) => (event.shiftKey ? rejectAll() : rejectMarked())],
  ["p", () => chooseAny("parent")],
  ["l", () => chooseAny("label")],
  ["c", clear],
  ["u", undo],
  ["f", findConcept],
  ["d", download],
  ["/", () => $("search").select()],
  ["?", () => $("keys").showModal()],
]);

function actionFor(event) {
  // On a keyboard of another script, a letter is known by its position.
  const foreign = /^[^\x00-\x7f]$/.test(event.key) && event.code.startsWith("Key");
  const key = (foreign ? event.code.slice(3) : event.key).toLowerCase();
  if (event.ctrlKey || event.metaKey) return key === "z" && !event.shiftKey && undo;
  if (event.altKey || (key.length === 1 && !$("use-keys").checked)) return null;
  const number = Number(event.code.match(/^Digit([1-9])$/)?.[1] ?? key.match(/^[1-9]$/)?.[0]);
  return MOVES.get(key) ?? COMMANDS.get(key) ?? (number && (() => pickNumber(number, event.shiftKey)));
}

addEventListener("keydown", (event) => {
  if (event.defaultPrevented || document.querySelector("dialog[open]")) return;
  if (event.target === $("search")) {
    if (event.isComposing || !["Enter", "ArrowDown"].includes(event.key)) return;
    event.preventDefault();
    return $("queue").focus();
  }
  if (event.repeat && event.key === "Enter") return event.preventDefault(); // it would press a button again
  if (event.target.matches("select") && event.key.length > 1) return;
  const action = actionFor(event);
  if (!action) return;
  event.preventDefault();
  // A key that is held down must not accept what nobody has seen.
  if (!event.repeat || [...MOVES.values()].includes(action)) action(event);
});

for (const [id, action] of Object.entries({
  // The second click of a double click would decide the next term.
  accept: (event) => event.detail < 2 && acceptMarked(),
  reject: (event) => event.detail < 2 && rejectMarked(),
  "choose-parent": () => chooseAny("parent"),
  "choose-label": () => chooseAny("label"),
  undo,
  download,
  find: findConcept,
  load: () => $("file").click(),
  "show-keys": () => $("keys").showModal(),
  "show-precision": () => $("precision").showModal(),
})) $(id).addEventListener("click", action);
$("file").addEventListener("change", async () => {
  if ($("file").files.length) await load($("file").files[0]);
  $("file").value = "";
});
$("search").addEventListener("input", narrowQueue);
$("filter").addEventListener("change", narrowQueue);
$("order").addEventListener("change", () => {
  sortQueue();
  filterQueue();
  select(queued[0]);
});
for (const id of ["all-new", "only-new"]) {
  $(id).addEventListener("change", () => {
    toggled.clear();
    drawTree(true);
  });
}

fill($("filter"), [...FILTERS.keys()].map((value) => element("option", { value }, value)));
fill($("order"), [...ORDERS.keys()].map((value) => element("option", { value }, value)));
if (!NEW_TERMS.length && TERMS.length) $("filter").value = "Already known";
say("A accepts the marked suggestion, R rejects it, and a number picks another. Only what you decide is downloaded.");
drawHeader();
restore();
arrange();
sortQueue();
filterQueue();
current = queued.find((term) => stateOf(term) === "undecided") ?? queued[0] ?? -1;
$("queue").focus({ focusVisible: false });
drawAll(true);
