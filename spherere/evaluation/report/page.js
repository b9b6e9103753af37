const tip = document.getElementById("tip");
const pairs = document.querySelectorAll("[data-relation]");

document.addEventListener("pointerover", (event) => {
  const text = event.target.dataset?.tip;
  tip.hidden = !text;
  tip.textContent = text ?? "";
  tip.style.left = Math.min(event.clientX + 12, innerWidth - tip.offsetWidth - 20) + "px";
  tip.style.top = Math.min(event.clientY + 14, innerHeight - tip.offsetHeight - 4) + "px";

  const shown = event.target.closest("[data-show]")?.dataset.show;
  for (const pair of pairs) {
    pair.classList.toggle("faded", shown !== undefined && pair.dataset.relation !== shown);
  }
});
