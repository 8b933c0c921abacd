// Adds keys, drafts and sending in place to the rating form, which also works without them.

const form = () => document.querySelector("form[data-draft]");
const questions = () => [...form().querySelectorAll("fieldset")];
const answer = (question) => question.querySelector(":checked");
let sending = false;

function focusOn(question) {
  const target = question && (answer(question) ?? question.querySelector("input"));
  (target ?? document.getElementById("submit")).focus();
}

function nextGap(after) {
  const later = questions().slice(questions().indexOf(after) + 1);
  return later.find((question) => !question.disabled && !answer(question));
}

// An answer does not outlive the answer that it depends on.
function applyConditions() {
  for (const question of questions().filter((each) => each.dataset.if)) {
    const other = document.getElementById(question.dataset.if);
    question.disabled = other.disabled || (answer(other)?.value ?? question.dataset.is) !== question.dataset.is;
    if (question.disabled && answer(question)) answer(question).checked = false;
  }
}

// Storage can be blocked or full. Rating goes on without drafts then.
function withDrafts(use) {
  try {
    use(localStorage, `draft-${form().dataset.draft}`);
  } catch {}
}

function begin() {
  if (!form()) return;
  withDrafts((drafts, key) => {
    for (const [name, value] of new URLSearchParams(drafts.getItem(key) ?? "")) {
      form().elements[name].value = value;
    }
  });
  applyConditions();
  focusOn(nextGap() ?? questions()[0]);
}

function changed() {
  applyConditions();
  withDrafts((drafts, key) => drafts.setItem(key, new URLSearchParams(new FormData(form()))));
}

function move(from, by) {
  const open = questions().filter((question) => !question.disabled);
  const place = from ? open.indexOf(from) : open.length;
  focusOn(open[Math.max(0, place + by)]);
}

document.addEventListener("change", changed);

document.addEventListener("click", (event) => {
  // A real click, not the one that arrow keys make within a radio group.
  if (event.detail && event.target.matches("input[type=radio]")) {
    changed();
    move(event.target.closest("fieldset"), 1);
  }
});

document.addEventListener("focusin", (event) => {
  const wording = document.getElementById("wording");
  if (wording) wording.textContent = event.target.closest("fieldset")?.title ?? "";
});

document.addEventListener("keydown", (event) => {
  if (!form() || event.ctrlKey || event.metaKey || event.altKey) return;
  const guide = document.getElementById("guide");
  let current = document.activeElement.closest("fieldset");
  if (event.key === "?") {
    if (guide.togglePopover()) guide.focus();
  } else if (guide.contains(document.activeElement)) {
    return;
  } else if (event.key === "ArrowUp" || event.key === "Backspace") {
    move(current, -1);
  } else if (event.key === "ArrowDown") {
    move(current, 1);
  } else if (event.key === "Enter" && !event.target.closest("a, [popovertarget]")) {
    if (!event.repeat) form().requestSubmit();
  } else {
    current ??= nextGap();
    const options = [...(current?.querySelectorAll("input") ?? [])];
    const option = options.find((input) => input.dataset.key === event.key.toLowerCase());
    // A key that is held down must not answer a whole screen.
    if (!option || event.repeat || sending) return;
    const wasGap = !answer(current);
    option.checked = true;
    changed();
    // After a gap comes the next gap, so that filling gaps never overwrites an answer.
    if (wasGap) focusOn(nextGap(current));
    else move(current, 1);
  }
  event.preventDefault();
});

document.addEventListener("submit", async (event) => {
  if (event.target !== form()) return;
  event.preventDefault();
  if (sending) return;
  sending = true;
  let problem = "Not saved: the server could not be reached or could not store it.";
  try {
    const body = new URLSearchParams(new FormData(form()));
    const signal = AbortSignal.timeout(45_000);
    const response = await fetch(form().action, { method: "POST", body, signal });
    if (response.status === 404) problem = "Not saved: this link no longer works. Ask for a new one.";
    const saved = response.ok && response.redirected;
    if (!saved && response.status !== 422) throw new Error(response.statusText);
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    if (saved) {
      withDrafts((drafts, key) => drafts.removeItem(key));
      history.replaceState(null, "", response.url);
    }
    document.querySelector("main").replaceWith(page.querySelector("main"));
    scrollTo(0, 0);
    begin();
  } catch {
    const notice = document.getElementById("problem");
    notice.textContent = `${problem} Your answers are still here, so you can submit again.`;
    notice.hidden = false;
  } finally {
    sending = false;
  }
});

begin();
