// The server renders every page. This sends forms without losing what was typed, searches as you type,
// fetches sensitive text on a click, and adds the keys.

const one = (selector, within = document) => within.querySelector(selector);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];

/** The response, or null if the server is gone. */
async function ask(url, options) {
  const response = await fetch(url, options).catch((error) => (error.name === "AbortError" ? undefined : null));
  if (response !== undefined) one("#gone").hidden = response !== null;
  return response ?? null;
}

const parse = async (response) => new DOMParser().parseFromString(await response.text(), "text/html");

/** The reason that a refusal's page gives, as an element for this page. */
function problemIn(page, response) {
  const problem = one(".problem", page) ?? document.createElement("p");
  problem.className = "notice bad problem";
  problem.role = "alert";
  if (!problem.textContent) problem.textContent = `${response.status} ${page.body.textContent.slice(0, 300)}`;
  return problem;
}

// Arriving on a page

function arrive() {
  const url = new URL(location);
  for (const name of ["done", "reveal", "edit"]) url.searchParams.delete(name);
  history.replaceState(null, "", url);

  const style = new Intl.DateTimeFormat(document.documentElement.lang.replace(/^en$/, "en-GB"), {
    dateStyle: "medium",
    timeStyle: "short",
  });
  for (const time of all("time[data-exact]")) {
    const moment = new Date(time.dateTime);
    if (!isNaN(moment)) time.textContent = style.format(moment);
  }
  for (const date of all("input[type=date]")) date.classList.toggle("blank", !date.value);
  for (const part of all("[data-load]")) load(part, part.dataset.load);
  showWaiting();
  countWaiting();
}

/** Put the element with the same id, from another page, in this one's place. */
async function load(part, url, options) {
  const response = await ask(url, options);
  const page = response && (await parse(response).catch(() => null));
  if (page) part.replaceChildren(...(response.ok ? one(`#${part.id}`, page).children : [problemIn(page, response)]));
  return Boolean(page);
}

function showWaiting() {
  const badge = one("#waiting");
  const count = Number(sessionStorage.getItem("waiting"));
  if (badge) badge.textContent = count ? count.toLocaleString("en") : "";
}

let countsAsked = 0;

async function countWaiting() {
  const turn = ++countsAsked;
  const response = one("#waiting") && (await ask("/ui/inbox/count"));
  const count = response?.ok && (await response.text().catch(() => null));
  if (count && turn === countsAsked) sessionStorage.setItem("waiting", count); // A slower, older answer is stale.
  showWaiting();
}

// Forms

let isSending = false;

async function send(form, submitter) {
  if (isSending) return;
  isSending = true;
  form.ariaBusy = "true";
  try {
    const body = new URLSearchParams(new FormData(form, submitter));
    const response = await ask(form.action, { method: "POST", body });
    if (!response) return one("#gone").scrollIntoView();
    const page = await parse(response);
    if (response.ok) return turnTo(page, new URL(response.url), all(".item").indexOf(form.closest(".item")));
    one(".problem", form)?.remove();
    form.append(problemIn(page, response));
    form.lastElementChild.scrollIntoView({ block: "nearest" });
  } finally {
    isSending = false;
    form.ariaBusy = null;
  }
}

/** `settled` is the place of the inbox item that has just gone, or -1. The next one takes it. */
function turnTo(page, url, settled) {
  if (url.pathname !== location.pathname) history.pushState(null, "", url);
  else history.replaceState(null, "", url);
  document.title = page.title;
  one("#frame").replaceWith(one("#frame", page));
  one("#toast").replaceChildren(...one("#toast", page).children);
  const next = settled < 0 ? null : (all(".item")[settled] ?? all(".item").at(-1));
  if (!next) scrollTo(0, 0);
  (next ?? one("main")).focus({ preventScroll: !next });
  arrive();
}

let searching = new AbortController();
let pause;

async function search(form) {
  searching.abort();
  searching = new AbortController();
  if (!form.checkValidity()) return; // A year is half typed.
  const url = new URL(form.action);
  url.search = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
  if (await load(one("#results"), url, { signal: searching.signal })) history.replaceState(null, "", url);
}

function onTyping({ target, isComposing }) {
  if (target.type === "date") target.classList.toggle("blank", !target.value);
  if (target.name === "keep") {
    const kept = new FormData(target.form).getAll("keep").length;
    one("#doomed").textContent = one("#doomed").dataset.total - kept;
  }
  if (target.form?.id === "search" && !isComposing) {
    clearTimeout(pause);
    pause = setTimeout(search, 120, target.form);
  }
}

function onSubmit(event) {
  const form = event.target;
  if (form.elements.back) form.elements.back.value = location.pathname + location.search;
  if (form.id === "search") search(form);
  else if ("send" in form.dataset) send(form, event.submitter);
  else return;
  event.preventDefault();
}

async function onClick(event) {
  const veil = event.target.closest("[data-reveal]");
  if (!veil) return;
  event.preventDefault();
  const response = await ask(veil.dataset.reveal);
  if (response?.ok) veil.replaceWith(await response.text());
  else if (response) location.assign(veil.href);
}

// Keys

function choose({ target }) {
  const item = target.closest(".item");
  if (item) for (const each of all(".item")) each.classList.toggle("chosen", each === item);
}

function move(step) {
  const stops = all("[data-stop]");
  const present = document.activeElement.closest("[data-stop]") ?? one(".chosen");
  const next = stops[present ? stops.indexOf(present) + step : 0];
  next?.focus({ preventScroll: true });
  next?.closest(".item, .row").scrollIntoView({ block: "nearest" });
}

function onKey(event) {
  const { key, target } = event;
  if (event.isComposing) return;
  if (key === "Enter" && (event.ctrlKey || event.metaKey) && target.matches("textarea")) return target.form.requestSubmit();
  if (key === "ArrowDown" && target.type === "search") {
    event.preventDefault();
    return move(1);
  }
  const isTyping = target.matches("textarea, select, input:not([type=checkbox])");
  if (isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
  const step = { j: 1, k: -1 }[key.toLowerCase()];
  if (step) return move(step);
  const control = all("[data-key]", one(".chosen") ?? document).find((each) => each.dataset.key === key.toLowerCase());
  if (!control || event.repeat) return; // A key held down must not empty the inbox.
  event.preventDefault();
  const item = control.closest(".item");
  const { top, bottom } = (item ?? control).getBoundingClientRect();
  if (item && (bottom < 0 || top > innerHeight)) return item.scrollIntoView(); // Nothing is settled unseen.
  control.focus();
  if (control.matches("a, button")) control.click();
}

addEventListener("input", onTyping);
addEventListener("compositionend", onTyping);
addEventListener("submit", onSubmit);
addEventListener("click", onClick);
addEventListener("focusin", choose);
addEventListener("keydown", onKey);
addEventListener("popstate", () => location.hash || location.reload());
setInterval(countWaiting, 60_000);
arrive();
