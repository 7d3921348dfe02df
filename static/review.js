// The review pages: keys, and decisions without a page load. Every form here also works without this.
"use strict";

(() => {
  const all = (selector, within = document) => [...within.querySelectorAll(selector)];
  const one = (selector, within = document) => within?.querySelector(selector);
  const idsOf = (cards) => cards.map((card) => card.dataset.change).filter(Boolean).join();
  const stampsOf = (cards) => cards.map((card) => card.dataset.seen).filter(Boolean).join();
  const waiting = (within) => all(".card[data-pending]:not([aria-busy])", within);
  const selected = () => all(".card[data-pending] [name=ids]:checked");
  const confirmation = one("#confirm");
  if (!confirmation) return;

  // The current card. It is known by its id, since an answer replaces the element.

  let currentId;
  const current = () => document.getElementById(currentId);

  function mark(card) {
    current()?.classList.remove("current");
    currentId = card?.id;
    card?.classList.add("current");
  }

  function goTo(card) {
    if (!card) return;
    mark(card);
    card.focus({ preventScroll: true });
    card.scrollIntoView({ block: "nearest" });
  }

  /** Half of the card shows, or it fills half of the window: a sliver at the edge is not what is being read. */
  function isInView(card) {
    const { top, bottom, height } = card.getBoundingClientRect();
    return Math.min(bottom, innerHeight) - Math.max(top, 0) >= Math.min(height, innerHeight) / 2;
  }

  function move(step) {
    const cards = all(".card");
    const here = current() && isInView(current()) ? cards.indexOf(current()) : -1;
    goTo(here < 0 ? cards.find(isInView) ?? cards[0] : cards[here + step]);
  }

  function nextAfter(card) {
    const rest = waiting();
    return rest.find((each) => card.compareDocumentPosition(each) & Node.DOCUMENT_POSITION_FOLLOWING) ?? rest.at(-1);
  }

  for (const type of ["focusin", "pointerdown"]) {
    document.addEventListener(type, ({ target }) => target.closest?.(".card") && mark(target.closest(".card")));
  }

  // Panes: the forms and the diff that open under a card.

  function toggle(pane, isOpen = !pane.classList.contains("open")) {
    const card = pane.closest(".card");
    for (const each of pane.matches("form") ? [...all("form.pane", card), pane] : [pane]) {
      each.classList.toggle("open", isOpen && each === pane);
      one(`footer [data-pane="${each.id}"]`, card)?.setAttribute("aria-expanded", isOpen && each === pane);
    }
    const field = isOpen && one("textarea, input:not([type=hidden])", pane);
    (field || card).focus({ preventScroll: true });
    if (field?.tagName === "TEXTAREA") field.selectionStart = field.value.length;
    if (isOpen) pane.scrollIntoView({ block: "nearest" });
    if (isOpen) htmx.trigger(pane, "opened");
  }

  // Decisions. They go out one at a time, in the order made, while the reviewer moves on.

  let outgoing = Promise.resolve();
  let undoable = all("#messages [data-undoes]"); // the forms that would undo each decision, the newest last

  function send(url, values, options) {
    values.delete("back");
    if (one("#queue")) values.set("back", location.search.slice(1));
    if (one("[data-whole]")) values.set("whole", "");
    values.set("shown", stampsOf(all(".card")));
    return htmx.ajax("POST", url, { source: document.body, values, swap: "none", ...options }).catch(() => {});
  }

  function decide(form, button) {
    const values = new FormData(form, button);
    const url = button?.getAttribute("formaction") ?? form.getAttribute("action");
    const isUndo = (button ?? form).closest("[data-undoes]");
    if (form.matches("[data-group]")) {
      const group = waiting(form.closest(".group"));
      values.set("ids", idsOf(group));
      values.set("seen", stampsOf(group));
    }
    const ids = values.get("ids")?.split(",") ?? [];
    const own = (button ?? form).closest(".card");
    const cards = own ? [own] : all(".card").filter((card) => ids.includes(card.dataset.change));
    if (values.get("ids") === "" || (!isUndo && cards.some((card) => card.ariaBusy))) return;

    confirmation.close();
    const place = all(".card").indexOf(cards[0]);
    for (const card of cards) card.ariaBusy = true;
    if (isUndo) undoable = undoable.filter((each) => each.elements.ids.value !== values.get("ids"));
    else if (cards.length) goTo(nextAfter(cards[0]));

    outgoing = outgoing.then(async () => {
      await send(url, values);
      const offered = one("#messages [data-undoes]");
      if (offered && !undoable.includes(offered)) undoable.push(offered);
      // A card that the answer has not replaced was refused, and still holds what was typed.
      const refused = cards.filter((card) => card.isConnected);
      for (const card of cards) card.ariaBusy = null;
      const isOffPage = isUndo && ids.length > cards.length;
      if (one("#queue") && (isOffPage || !one(".card[data-pending]"))) await reload();
      if (refused[0]?.isConnected && own) goTo(own), one(".pane.open :is(textarea, .grows)", own)?.focus();
      else if (isUndo) goTo(document.getElementById(`change-${ids[0]}`) ?? waiting()[0]);
      else if (!current()?.contains(document.activeElement)) goTo(current() ?? all(".card")[place] ?? all(".card").at(-1));
      refresh();
    });
  }

  async function reload() {
    const options = { source: document.body, target: "#queue", select: "#queue", swap: "outerHTML" };
    await htmx.ajax("GET", location.pathname + location.search, options).catch(() => {});
    scrollTo(0, 0);
    goTo(waiting()[0]);
    refresh();
  }

  function confirm(form, button) {
    const values = new FormData(form, button);
    outgoing = outgoing.then(async () => {
      confirmation.replaceChildren();
      await send(form.getAttribute("action"), values, { target: confirmation, swap: "innerHTML" });
      if (one("form", confirmation)) confirmation.showModal();
    });
  }

  function undo() {
    // After what is on its way, so that it undoes the very last decision.
    outgoing.then(() => (undoable.length ? decide(undoable.at(-1)) : announce("There is nothing to undo here.")));
  }

  /** What follows from which cards still wait, and which are selected. */
  function refresh() {
    current()?.classList.add("current");
    for (const form of all("[data-group]")) {
      const size = waiting(form.closest(".group")).length;
      one("[data-size]", form).textContent = size;
      form.hidden = size < 2;
    }
    const bar = one("#selection");
    if (bar) one("[data-size]", bar).textContent = selected().length;
    bar?.classList.toggle("open", selected().length > 0);
    const next = one("[rel=next][data-start]");
    if (!next) return;
    const url = new URL(next.href); // those decided here have left the queue
    url.searchParams.set("start", Number(next.dataset.start) + all(".card[data-pending]").length);
    next.href = url;
  }

  document.addEventListener("submit", (event) => {
    const act = event.target.matches("[data-decides]") ? decide : event.target.matches("[data-confirms]") && confirm;
    if (!act) return;
    event.preventDefault();
    act(event.target, event.submitter);
  });

  document.addEventListener("click", (event) => {
    const button = event.target.closest("button");
    // The second click of a double click would land on whatever has moved under the pointer.
    if (button && event.detail > 1) return event.preventDefault();
    if (button?.dataset.pane) toggle(document.getElementById(button.dataset.pane));
    if (button?.matches("[data-selects-all]")) for (const card of waiting()) one("[name=ids]", card).checked = true;
    if (button?.form?.id === "selection") setTimeout(refresh);
  });
  document.addEventListener("change", refresh);

  // A running dream's changes come in by themselves, but never under a reviewer who is at work.
  document.addEventListener("htmx:afterSettle", ({ target }) => {
    const { state, changes } = target.id === "dreaming" ? target.dataset : {};
    if (state && !one(".card") && (state !== "running" || (Number(changes) && !location.search))) reload();
  });

  // Keys.

  const keysOn = one("#keys-on");
  keysOn.checked = localStorage.getItem("keys") !== "off";
  keysOn.addEventListener("change", () => localStorage.setItem("keys", keysOn.checked ? "on" : "off"));

  function onCard(act) {
    // Nothing is decided out of sight.
    if (!current() || !isInView(current())) move(0);
    else if (!current().ariaBusy) act(current());
  }

  function approveMany() {
    if (selected().length) return one("#selection .primary").click();
    onCard((card) => one("[data-group] button", card.closest(".group"))?.click());
  }

  const MOVES = { j: () => move(1), k: () => move(-1) };
  const ACTS = {
    A: approveMany,
    z: undo,
    c: () => onCard((card) => one(".side:last-child figcaption a", card)?.click()),
    u: () => one("[data-up]")?.click(),
    "/": () => one("[type=search]")?.focus(),
    "?": () => one("#keys").showModal(),
  };
  for (const key of "abredosx0123456789") ACTS[key] = () => onCard((card) => one(`[data-key="${key}"]`, card)?.click());

  document.addEventListener("keydown", (event) => {
    const { key, target } = event;
    const pane = target.closest("form.pane");
    if (event.isComposing || one("dialog[open]")) return;
    if (key === "Escape" && pane) return toggle(pane, false);
    if (key === "Escape" && target.matches("[type=search]")) return target.blur();
    if (key === "Enter" && !event.shiftKey && pane && target.matches("textarea")) {
      event.preventDefault(); // an entry is one line
      return pane.requestSubmit(one("button.primary", pane));
    }
    const isTyping = pane || target.matches("textarea, select, input:not([type=checkbox])");
    const act = MOVES[key] ?? ACTS[key];
    if (!act || isTyping || !keysOn.checked || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    if (!event.repeat || MOVES[key]) act();
  });

  // Back and Reload load the page afresh. The current card is then the one that it was, or none if that has gone.

  const memo = () => `card ${location.pathname}${location.search}`;
  addEventListener("pagehide", () => sessionStorage.setItem(memo(), current() && isInView(current()) ? currentId : ""));
  if (performance.getEntriesByType("navigation")[0].type === "navigate") {
    mark(one(".card:target") ?? waiting()[0]);
  } else {
    mark(document.getElementById(sessionStorage.getItem(memo())));
    addEventListener("pageshow", () => requestAnimationFrame(() => goTo(current())), { once: true }); // after the browser's own scrolling
  }
  refresh();
})();
