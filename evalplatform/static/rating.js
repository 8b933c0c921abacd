// Adds keys, drafts and sending in place to the rating form, which also works without them.

const form = () => document.querySelector("form[data-draft]");
const questions = () => [...form().querySelectorAll("fieldset")];
const asked = () => questions().filter((question) => !question.disabled);
const typed = (question) => question.querySelector("textarea, [type=number]");
const answer = (question) => (typed(question) ?? question.querySelector(":checked"))?.value ?? "";
let sending = false;

function focusOn(question) {
  const target = question?.querySelector(":checked") ?? question?.querySelector("input, textarea");
  (target ?? document.getElementById("submit")).focus();
}

// An optional text box would swallow the next key, so only the arrow keys lead there.
function nextGap(after) {
  const later = questions().slice(questions().indexOf(after) + 1);
  return later.find((each) => !each.disabled && !answer(each) && !each.matches(".free-text.optional"));
}

function move(from, by) {
  const place = from ? asked().indexOf(from) : asked().length;
  focusOn(asked()[Math.max(0, place + by)]);
}

// An answer does not outlive the answer that it depends on.
function applyConditions() {
  for (const question of questions().filter((each) => each.dataset.if)) {
    const other = document.getElementById(question.dataset.if);
    const awaited = !answer(other) && !other.matches(".optional");
    question.disabled = other.disabled || !(awaited || answer(other) === question.dataset.is);
    if (!question.disabled) continue;
    for (const option of question.querySelectorAll(":checked")) option.checked = false;
    if (typed(question)) typed(question).value = "";
  }
  for (const slider of form().querySelectorAll("[type=range]")) {
    slider.value = slider.previousElementSibling.value;
  }
}

// Storage can be blocked or full. Rating goes on without drafts then.
function withDrafts(use) {
  try {
    use(localStorage, `draft-${form().dataset.draft}`);
  } catch {}
}

function restore(draft) {
  for (const field of form().querySelectorAll("fieldset [name], textarea")) {
    if (field.dataset.key) field.checked = draft.getAll(field.name).includes(field.value);
    else field.value = draft.get(field.name) ?? "";
  }
  if (draft.get("comment")) form().querySelector("details").open = true;
}

function begin() {
  if (form()) {
    withDrafts((drafts, key) => key in drafts && restore(new URLSearchParams(drafts[key])));
    applyConditions();
    focusOn(form().querySelector(".missing") ?? nextGap() ?? questions()[0]);
  }
  document.querySelector("[autofocus]")?.focus({ preventScroll: true });
}

function changed() {
  applyConditions();
  withDrafts((drafts, key) => drafts.setItem(key, new URLSearchParams(new FormData(form()))));
}

function pick(question, option) {
  const wasGap = !answer(question);
  // An optional answer can be taken back by giving it again.
  option.checked = !(option.checked && question.matches(".tags, .optional"));
  changed();
  if (question.matches(".tags") || !option.checked) return;
  // After a gap comes the next gap, so that filling gaps never overwrites an answer.
  if (wasGap) focusOn(nextGap(question));
  else move(question, 1);
}

document.addEventListener("input", ({ target }) => {
  if (!form()?.contains(target)) return;
  if (target.type === "range") target.previousElementSibling.value = target.value;
  changed();
});

document.addEventListener("click", ({ target, detail }) => {
  // A real click, not the one that arrow keys make within a radio group.
  if (!(detail && target.type === "radio" && form())) return;
  changed();
  const next = nextGap(target.closest("fieldset"));
  // A text box would raise a phone's keyboard.
  if (!(next && typed(next))) focusOn(next);
});

document.addEventListener("focusin", ({ target }) => {
  const wording = document.getElementById("wording");
  if (wording) wording.textContent = target.closest(".row:not(.stacked) fieldset")?.title ?? "";
});

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  const guide = document.getElementById("guide");
  if (!guide || event.ctrlKey || event.metaKey || event.altKey) return;
  const current = target.closest("fieldset");
  if (target.matches("textarea")) {
    if (key === "Escape") move(current, 1);
    return;
  }
  if (key === "?") {
    if (guide.togglePopover()) guide.focus();
  } else if (!form() || target.closest("#guide, .long")) {
    return;
  } else if (key === "/" && form().querySelector(".remark")) {
    form().querySelector(".remark").open = true;
    form().elements.comment.focus();
  } else if (key === "<") {
    document.getElementById("previous")?.click();
  } else if (key === "ArrowUp" || (key === "Backspace" && target.type !== "number")) {
    move(current, -1);
  } else if (key === "ArrowDown") {
    move(current, 1);
  } else if (key === "Enter" && !target.closest("a, summary, button:not(#submit)")) {
    if (current?.matches(".tags, .slider") && nextGap(current)) focusOn(nextGap(current));
    else if (!event.repeat) form().requestSubmit();
  } else {
    const question = current ?? (target.id === "submit" ? null : nextGap());
    const options = [...(question?.querySelectorAll("[data-key]") ?? [])];
    const option = options.find((each) => each.dataset.key === key.toLowerCase());
    // A key that is held down must not answer a whole screen.
    if (!option || event.repeat || sending) return;
    pick(question, option);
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
    const body = new URLSearchParams(new FormData(form(), event.submitter));
    const signal = AbortSignal.timeout(45_000);
    const response = await fetch(form().action, { method: "POST", body, signal });
    if (response.status === 404) problem = "Not saved: this link no longer works. Ask for a new one.";
    const saved = response.ok && response.redirected && !response.url.includes("/sign-in/");
    if (!saved && response.status !== 422) throw new Error(response.statusText);
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    if (saved) {
      withDrafts((drafts, key) => drafts.removeItem(key));
      // So that the browser's Back button leads to the screen just rated.
      history.replaceState("screen", "", form().action);
      history.pushState("screen", "", response.url);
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

addEventListener("popstate", ({ state }) => state === "screen" && location.reload());

begin();
