// Builds an input with a marked event and a blank from a plain sentence and a few clicks.

const WORD = /[\p{L}\p{M}\p{N}]+(?:['’.,-][\p{L}\p{M}\p{N}]+)*|\S/gu;

const sentenceField = document.getElementById("sentence-text");
const instruction = document.getElementById("sentence-step");
const buttonRow = document.getElementById("sentence-words");
const addButton = document.getElementById("sentence-add");

// The sentence's words, with an empty piece for the gap before, between and after them.
let pieces = [];
let eventPlace = null; // an index into `pieces`
let blankRange = null; // the first and the last place that the blank takes

function isInside(place, range) {
  return range !== null && range.first <= place && place <= range.last;
}

function readSentence() {
  const words = sentenceField.value.match(WORD) ?? [];
  pieces = words.length ? ["", ...words.flatMap((word) => [word, ""])] : [];
  eventPlace = blankRange = null;
  buttonRow.replaceChildren(...pieces.map(makeButton));
  showChoices();
}

function makeButton(piece, place) {
  const button = document.createElement("button");
  button.type = "button";
  button.textContent = piece || "+";
  if (!piece) {
    button.className = "gap";
    button.ariaLabel = place ? `Gap after ${pieces[place - 1]}` : "Gap at the start";
  }
  button.addEventListener("click", () => choose(place));
  return button;
}

// The first click chooses the event, and a click on the event starts again.
function choose(place) {
  if (eventPlace === null) eventPlace = place;
  else if (place === eventPlace) eventPlace = blankRange = null;
  else blankRange = blankWith(place);
  showChoices();
}

// A word outside the blank widens it, unless it would then hold the event. Any other click moves it.
function blankWith(place) {
  const alone = { first: place, last: place };
  if (blankRange === null || !pieces[place] || isInside(place, blankRange)) return alone;
  const wider = { first: Math.min(blankRange.first, place), last: Math.max(blankRange.last, place) };
  return isInside(eventPlace, wider) ? alone : wider;
}

function showChoices() {
  [...buttonRow.children].forEach((button, place) => {
    button.hidden = !pieces[place] && eventPlace === null;
    button.classList.toggle("is-event", place === eventPlace);
    button.classList.toggle("is-blank", isInside(place, blankRange));
  });
  instruction.textContent = nextInstruction();
  addButton.disabled = blankRange === null;
}

function nextInstruction() {
  if (!pieces.length) return "";
  if (eventPlace === null) return "Click the word that names the event.";
  return "Click the + where the precondition goes, or the words that it replaces.";
}

function addToInputs() {
  const marked = pieces.map((piece, place) => {
    if (isInside(place, blankRange)) return place === blankRange.first ? "[BLANK]" : "";
    return place === eventPlace ? `<event> ${piece} </event>` : piece;
  });
  const inputs = document.getElementById("id_text");
  inputs.value = `${inputs.value.trim()}\n${marked.filter(Boolean).join(" ")}`.trim();
  sentenceField.value = "";
  readSentence();
  sentenceField.focus();
}

addButton.addEventListener("click", addToInputs);
sentenceField.addEventListener("input", readSentence);
sentenceField.addEventListener("keydown", (event) => {
  if (event.key === "Enter") event.preventDefault(); // which would send the form
});
document.getElementById("sentence").hidden = false;
readSentence();
