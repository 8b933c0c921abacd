// Copy buttons, and pages that follow a running job or a form's contents.

for (const button of document.querySelectorAll("[data-copy]")) {
  button.hidden = false;
  button.addEventListener("click", async () => {
    const input = button.previousElementSibling;
    input.select();
    // The clipboard is closed to plain HTTP on other machines. The text stays selected there.
    await navigator.clipboard?.writeText(input.value);
    button.textContent = navigator.clipboard ? "Copied" : "Press Ctrl-C";
  });
}

document.addEventListener("submit", (event) => {
  const question = event.submitter?.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

// Or a reload would send the form again, and make more links.
if (document.querySelector(".secret")) history.replaceState(null, "", location.href);

// Swaps in the parts of a fresh copy of this page that changed, and gives that copy.
async function show(response) {
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  for (const fresh of page.querySelectorAll("[data-refresh]")) {
    const old = document.getElementById(fresh.id);
    if (!old || old.textContent === fresh.textContent) continue;
    const stops = (part) => [...part.querySelectorAll("a, button")];
    const focused = stops(old).indexOf(document.activeElement);
    old.replaceWith(fresh);
    stops(fresh)[focused]?.focus({ preventScroll: true });
  }
  return page;
}

async function follow(url) {
  const started = performance.now();
  try {
    const response = document.hidden ? null : await fetch(url);
    if (response?.redirected) return;
    if (response?.ok && !(await show(response)).querySelector("[data-live]")) return;
  } catch {
    // The server may be restarting.
  }
  // A page that is slow to make is asked for less often, so that raters come first.
  setTimeout(follow, Math.max(2000, Math.min(30_000, 20 * (performance.now() - started))), url);
}

const live = document.querySelector("[data-live]");
if (live) setTimeout(follow, 1000, live.dataset.live || location.href);

for (const form of document.querySelectorAll("form[data-preview]")) {
  let timer, latest;
  const preview = async () => {
    const body = new URLSearchParams(new FormData(form));
    body.set("action", "preview");
    const request = (latest = fetch(location.href, { method: "POST", body }).catch(() => null));
    const response = await request;
    if (request === latest && response?.ok) show(response);
  };
  form.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(preview, 350);
  });
}
