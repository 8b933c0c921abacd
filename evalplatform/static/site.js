// Copy buttons, and pages that follow a running job.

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

async function refresh() {
  try {
    const response = await fetch(location.href);
    if (response.redirected) return;
    if (response.ok) {
      const page = new DOMParser().parseFromString(await response.text(), "text/html");
      for (const fresh of page.querySelectorAll("[data-refresh]")) {
        const old = document.getElementById(fresh.id);
        if (old.textContent === fresh.textContent) continue;
        const stops = (part) => [...part.querySelectorAll("a, button")];
        const focused = stops(old).indexOf(document.activeElement);
        old.replaceWith(fresh);
        stops(fresh)[focused]?.focus({ preventScroll: true });
      }
      if (!page.querySelector("[data-live]")) return;
    }
  } catch {
    // The server may be restarting.
  }
  setTimeout(refresh, 2000);
}

if (document.querySelector("[data-live]")) setTimeout(refresh, 1000);
