// What every page shares: menus, dialogs, messages, and what htmx does with errors. Pages work without it.
"use strict";

document.documentElement.classList.add("js");

/** Says something in the live region. `kind` is "success", "info" or "warning". */
function announce(text, kind = "info") {
  const message = Object.assign(document.createElement("div"), { className: kind });
  const dismiss = Object.assign(document.createElement("button"), { className: "dismiss", textContent: "×" });
  dismiss.setAttribute("aria-label", "Dismiss");
  dismiss.dataset.dismiss = "";
  message.append(Object.assign(document.createElement("p"), { textContent: text }), dismiss);
  document.getElementById("messages").replaceChildren(message);
}

document.addEventListener("click", async ({ target }) => {
  for (const menu of document.querySelectorAll(".menu[open]")) if (!menu.contains(target)) menu.open = false;
  target.closest("[data-dismiss]")?.parentElement.remove();
  document.getElementById(target.closest("[data-opens]")?.dataset.opens)?.showModal();
  target.closest("[data-closes]")?.closest("dialog")?.close();
  const copied = document.getElementById(target.closest("[data-copies]")?.dataset.copies);
  if (!copied) return;
  getSelection().selectAllChildren(copied);
  try {
    await navigator.clipboard.writeText(copied.textContent);
    announce("Copied.", "success");
  } catch {
    announce("The browser would not copy it. It is selected, so copy it yourself.");
  }
});

// The second half of a double click would drop the one answer that shows the secret.
document.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("[data-shows-secret] button")) event.preventDefault();
});

document.addEventListener("change", ({ target }) => target.closest("form[data-submits-on-change]")?.requestSubmit());

document.addEventListener("keydown", ({ key }) => {
  const menu = key === "Escape" && document.querySelector(".menu[open]");
  if (!menu) return;
  menu.open = false;
  menu.querySelector("summary").focus();
});

document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  const answered = new URL(detail.xhr.responseURL);
  if (answered.pathname.startsWith("/sign-in/")) {
    detail.shouldSwap = false; // signed out meanwhile: the whole page goes there, and comes back here
    location.reload();
  } else if (detail.xhr.status === 400 && detail.xhr.getResponseHeader("Content-Type")?.startsWith("text/html")) {
    Object.assign(detail, { shouldSwap: true, isError: false }); // a form, shown again with its errors
  }
});

document.addEventListener("htmx:responseError", ({ detail }) => {
  const causes = { 403: "That was refused. Reload the page, and check your role.", 404: "That is no longer there. Reload the page." };
  announce(causes[detail.xhr.status] ?? "Something went wrong. Reload the page to see where things stand.", "warning");
});
document.addEventListener("htmx:sendError", () => announce("Dreamdesk does not answer. Is it still running?", "warning"));

document.querySelector(".bar nav [aria-current]")?.parentElement.scrollTo({
  left: document.querySelector(".bar nav [aria-current]").offsetLeft - innerWidth / 2,
});
