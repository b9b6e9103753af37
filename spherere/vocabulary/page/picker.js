// A search among all known concepts and new terms.

const MOST_MATCHES = 50;
let picking = null; // { take, refuse }
let matches = [];
let highlighted = 0;

// `refuse` gives the reason why a node cannot be taken, if there is one.
function openPicker(title, take, refuse = () => null) {
  picking = { take, refuse };
  $("picker-title").textContent = title;
  $("picker-search").value = "";
  searchConcepts();
  $("picker").showModal();
  $("picker-search").focus();
}

// Whole labels come first, then those that begin with the query; a preferred label before another.
function searchConcepts() {
  const words = wordsOf($("picker-search").value);
  const phrase = words.join(" ");
  const tiers = Array.from({ length: 8 }, () => []);
  const tierOf = (label, at) => {
    if (!words.every((word) => label.includes(word))) return Infinity;
    return 2 * (label === phrase ? 0 : label.startsWith(phrase) ? 1 : label.includes(` ${phrase}`) ? 2 : 3) + (at > 0);
  };
  for (const node of words.length ? ALPHABETICAL : []) tiers[Math.min(...foldedLabelsOf(node).map(tierOf))]?.push(node);
  const found = tiers.flat();
  matches = found.slice(0, MOST_MATCHES);
  fill($("matches"), matches.map(drawMatch));
  highlight(0);
  const some = `${count(found.length)} found${found.length > MOST_MATCHES ? `; the first ${MOST_MATCHES} are shown` : ""}.`;
  $("picker-note").textContent = words.length ? some : "Type, then ↓ ↑ and Enter.";
}

function drawMatch(node, at) {
  const refusal = picking.refuse(node);
  return element(
    "div",
    { role: "option", id: `match-${at}`, "aria-disabled": Boolean(refusal), click: () => takeMatch(at) },
    paragraph("what", text(labelOf(node), "name"), isTerm(node) && span("tag", "new"), refusal && span("aside", refusal)),
    pathLine(node),
    definitionLine(node),
    listLine("Also called", otherLabelsOf(node)),
  );
}

function highlight(at) {
  highlighted = Math.max(0, Math.min(at, matches.length - 1));
  [...$("matches").children].forEach((row, place) => row.setAttribute("aria-selected", place === highlighted));
  $("picker-search").setAttribute("aria-activedescendant", matches.length ? `match-${highlighted}` : "");
  $(`match-${highlighted}`)?.scrollIntoView({ block: "nearest" });
}

function takeMatch(at) {
  if (at >= matches.length) return;
  const refusal = picking.refuse(matches[at]);
  if (refusal) {
    $("picker-note").textContent = `${quoted(matches[at])} ${refusal}.`;
    return;
  }
  $("picker-search").blur(); // or the next keys could still be typed into it
  $("picker").close();
  picking.take(matches[at]);
}

$("picker-search").addEventListener("input", searchConcepts);
$("picker-search").addEventListener("keydown", (event) => {
  const action = {
    ArrowDown: () => highlight(highlighted + 1),
    ArrowUp: () => highlight(highlighted - 1),
    Enter: () => takeMatch(highlighted),
  }[event.key];
  if (!action || event.isComposing) return;
  event.preventDefault();
  action();
});
