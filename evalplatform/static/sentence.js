// Builds an input with a marked event and a blank from a plain sentence and a few clicks.

const picker = document.getElementById("sentence");
if (picker) {
  const [text, step, row, add] = ["text", "step", "words", "add"].map((name) =>
    document.getElementById(`sentence-${name}`),
  );
  // Even places are the gaps between words, and odd places the words.
  let pieces, event, blank;

  const reset = () => {
    const words = text.value.match(/[\p{L}\p{M}\p{N}]+(?:['’.,-][\p{L}\p{M}\p{N}]+)*|\S/gu) ?? [];
    pieces = words.length ? ["", ...words.flatMap((word) => [word, ""])] : [];
    event = blank = null;
    row.replaceChildren(
      ...pieces.map((piece, place) => {
        const button = Object.assign(document.createElement("button"), { type: "button" });
        button.textContent = piece || "+";
        if (!piece) button.className = "gap";
        if (!piece) button.ariaLabel = place ? `Gap after ${pieces[place - 1]}` : "Gap at the start";
        button.addEventListener("click", () => pick(place));
        return button;
      }),
    );
    show();
  };

  const pick = (place) => {
    if (event === null) event = place;
    else if (place === event) event = blank = null;
    else {
      const wider = blank && pieces[place] && [Math.min(blank[0], place), Math.max(blank[1], place)];
      const extend = wider && !inside(place, blank) && !inside(event, wider);
      blank = extend ? wider : [place, place];
    }
    show();
  };

  const inside = (place, range) => Boolean(range) && range[0] <= place && place <= range[1];

  const show = () => {
    [...row.children].forEach((button, place) => {
      button.hidden = !pieces[place] && event === null;
      button.classList.toggle("is-event", place === event);
      button.classList.toggle("is-blank", inside(place, blank));
    });
    if (!pieces.length) step.textContent = "";
    else if (event === null) step.textContent = "Click the word that names the event.";
    else step.textContent = "Click the + where the precondition goes, or the words that it replaces.";
    add.disabled = !blank;
  };

  add.addEventListener("click", () => {
    const marked = pieces.map((piece, place) => {
      if (inside(place, blank)) return place === blank[0] ? "[BLANK]" : "";
      return place === event ? `<event> ${piece} </event>` : piece;
    });
    const inputs = document.getElementById("id_text");
    inputs.value = `${inputs.value.trim()}\n${marked.filter(Boolean).join(" ")}`.trim();
    text.value = "";
    reset();
    text.focus();
  });
  text.addEventListener("input", reset);
  text.addEventListener("keydown", (key) => key.key === "Enter" && key.preventDefault());
  picker.hidden = false;
  reset();
}
