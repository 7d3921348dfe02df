// Sends dropped or chosen files one at a time, each with its own progress and outcome.
"use strict";

(() => {
  const form = document.getElementById("upload");
  const NEVER_WALKED = [".git", "node_modules", "__MACOSX", ".DS_Store"];
  let queue = Promise.resolve();
  let waiting = 0;

  function post(file, options, row) {
    const [bar, outcome] = [row.querySelector("progress"), row.querySelector(".outcome")];
    const failure = (message) => ({ message, is_error: true });
    const limit = Number(form.dataset.limit);
    // The form's other fields count too.
    if (file.size > limit - 4096) return failure(`That is over ${Math.round(limit / 2 ** 20)} MB. Zip it, or use \`dreamdesk ingest\`.`);
    const body = new FormData();
    for (const [name, value] of options) if (name !== "files") body.append(name, value);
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
    let [failed, noticed] = [0, 0];
    for (const file of files) {
      const row = document.getElementById("upload-row").content.firstElementChild.cloneNode(true);
      row.querySelector(".name").textContent = file.name;
      row.querySelector("progress").setAttribute("aria-label", file.name);
      document.getElementById("uploads").append(row);
      waiting += 1;
      queue = queue.then(async () => {
        const { message, is_error, notices = [], links = [] } = await post(file, options, row);
        row.querySelector("progress").remove();
        Object.assign(row.querySelector(".outcome"), { textContent: message, className: `outcome ${is_error ? "error" : notices.length ? "" : "good"}` });
        if (notices.length) row.append(noticeOf(notices, links));
        noticed += notices.length;
        failed += is_error;
        waiting -= 1;
      });
    }
    queue = queue.then(() => {
      announce(`${files.length - failed} of ${files.length} uploaded.${noticed ? " Read the notice under each file." : ""}`, failed || noticed ? "warning" : "success");
      htmx.ajax("GET", location.href, { target: "#sources", select: "#sources", swap: "outerHTML" });
    });
  }

  /** A folder's files come before its subfolders', and so a session before its subagents. */
  async function* filesIn(entry) {
    if (entry.isFile) return yield await new Promise((resolve, reject) => entry.file(resolve, reject));
    const [reader, inside] = [entry.createReader(), []];
    for (let batch; (batch = await new Promise((resolve, reject) => reader.readEntries(resolve, reject))).length; ) inside.push(...batch);
    inside.sort((a, b) => b.isFile - a.isFile || a.name.localeCompare(b.name));
    for (const each of inside) if (!NEVER_WALKED.includes(each.name)) yield* filesIn(each);
  }

  form.elements.files.addEventListener("change", ({ target }) => {
    if (target.files.length) send([...target.files], new FormData(form));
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
      for (const each of dropped) for await (const file of each instanceof File ? [each] : filesIn(each)) files.push(file);
      send(files, options);
    } catch {
      announce("The browser could not read all of that, so nothing was uploaded.", "warning");
    }
  });
  addEventListener("beforeunload", (event) => waiting && event.preventDefault());
})();
