// Sends dropped or chosen files one at a time, each with its own progress and outcome.
"use strict";

(() => {
  const form = document.getElementById("upload");
  const NEVER_WALKED = [".git", "node_modules", "__MACOSX", ".DS_Store"];
  // These show that the files around them are a chat export's or a coding agent's. See readers/origins.py.
  const LANDMARK = /^(conversations(-000)?\.json|chat\.html|users?\.json|MEMORY\.md)$|\.jsonl$/;
  let queue = Promise.resolve();
  let waiting = 0;

  function post(file, fields, row) {
    const [bar, outcome] = [row.querySelector("progress"), row.querySelector(".outcome")];
    const failure = (message) => ({ message, is_error: true });
    const limit = Number(form.dataset.limit);
    // The form's other fields count too.
    if (file.size > limit - 4096) return failure(`That is over ${Math.round(limit / 2 ** 20)} MB. Zip it, or use \`dreamdesk ingest\`.`);
    const body = new FormData();
    for (const [name, value] of fields) if (name !== "files") body.append(name, value);
    body.append("files", file);
    return new Promise((resolve) => {
      const request = Object.assign(new XMLHttpRequest(), { responseType: "json" });
      request.upload.onprogress = ({ loaded, total }) => {
        bar.value = loaded / total;
        outcome.textContent = loaded < total ? `${Math.round((100 * loaded) / total)}%` : "Reading";
      };
      request.onload = () => resolve(request.response?.files?.[0] ?? failure("It was refused. Reload the page, and try again."));
      request.onerror = () => resolve(failure("It could not be sent. Is Dreamdesk still running?"));
      request.open("POST", form.action);
      request.setRequestHeader("Accept", "application/json");
      request.send(body);
    });
  }

  function noticeOf(notices, links) {
    const make = (tag, fields) => Object.assign(document.createElement(tag), fields);
    const [notice, actions] = [make("div", { className: "notice" }), make("p", { className: "actions" })];
    notice.append(...notices.map((textContent) => make("p", { textContent })));
    actions.append(...links.map(({ label, url }) => make("a", { textContent: label, href: url })));
    if (links.length) notice.append(actions);
    return notice;
  }

  function send(files, options) {
    let [failed, keptOut, noticed] = [0, 0, 0];
    const landmarks = new Map(files.map(({ folder }) => [folder, new Set()]));
    for (const { file, folder } of files) if (LANDMARK.test(file.name)) landmarks.get(folder).add(folder + file.name.replace(/.*\.jsonl$/s, "*.jsonl"));
    for (const { file, folder } of files) {
      const above = [...folder.matchAll(/^|(?<=\/)/g)].map(({ index }) => folder.slice(0, index));
      const beside = above.flatMap((parent) => [...(landmarks.get(parent) ?? [])]).map((path) => ["beside", path]);
      const row = document.getElementById("upload-row").content.firstElementChild.cloneNode(true);
      row.querySelector(".name").textContent = folder + file.name;
      row.querySelector("progress").setAttribute("aria-label", folder + file.name);
      document.getElementById("uploads").append(row);
      waiting += 1;
      queue = queue.then(async () => {
        const { message, is_error, is_kept_out, notices = [], links = [] } = await post(file, [...options, ["folder", folder], ...beside], row);
        row.querySelector("progress").remove();
        Object.assign(row.querySelector(".outcome"), { textContent: message, className: `outcome ${is_error ? "error" : notices.length ? "" : "good"}` });
        if (notices.length) row.append(noticeOf(notices, links));
        noticed += notices.length;
        if (is_error) failed += 1;
        else if (is_kept_out) keptOut += 1;
        waiting -= 1;
      });
    }
    queue = queue.then(() => {
      const told = `${files.length - failed - keptOut} of ${files.length} uploaded${keptOut ? `, ${keptOut} kept out as incognito` : ""}.`;
      announce(`${told}${noticed ? " Read the notice under each file." : ""}`, failed || noticed ? "warning" : "success");
      htmx.ajax("GET", location.href, { target: "#sources", select: "#sources", swap: "outerHTML" });
    });
  }

  /** A folder's files come before its subfolders', and so a session before its subagents. */
  async function* filesIn(entry, folder = "") {
    if (entry.isFile) return yield { file: await new Promise((resolve, reject) => entry.file(resolve, reject)), folder };
    const [reader, inside] = [entry.createReader(), []];
    for (let batch; (batch = await new Promise((resolve, reject) => reader.readEntries(resolve, reject))).length; ) inside.push(...batch);
    inside.sort((a, b) => b.isFile - a.isFile || a.name.localeCompare(b.name));
    for (const child of inside) if (!NEVER_WALKED.includes(child.name)) yield* filesIn(child, `${folder}${entry.name}/`);
  }

  form.elements.files.addEventListener("change", ({ target }) => {
    if (target.files.length) send([...target.files].map((file) => ({ file, folder: "" })), new FormData(form));
    target.value = "";
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    form.elements.files.click();
  });

  // Anywhere on the page, or a near miss would have the browser open the file.
  const hasFiles = (event) => event.dataTransfer.types.includes("Files");
  document.addEventListener("dragover", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    form.classList.add("dragging");
  });
  document.addEventListener("dragleave", ({ relatedTarget }) => relatedTarget || form.classList.remove("dragging"));
  document.addEventListener("drop", async (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    form.classList.remove("dragging");
    const items = [...event.dataTransfer.items].filter((item) => item.kind === "file");
    const [dropped, options, files] = [items.map((item) => item.webkitGetAsEntry() ?? item.getAsFile()), new FormData(form), []];
    try {
      for (const item of dropped) for await (const found of item instanceof File ? [{ file: item, folder: "" }] : filesIn(item)) files.push(found);
      send(files, options);
    } catch {
      announce("The browser could not read all of that, so nothing was uploaded.", "warning");
    }
  });
  addEventListener("beforeunload", (event) => waiting && event.preventDefault());
})();
