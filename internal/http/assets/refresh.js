// Fetches the page again and patches it in place. Nodes that stay keep their
// scroll position, focus and open state, which replacing the HTML would lose.
const intervalMs = 5000;
const timeoutMs = 10000;
// The reader sets these, so the server's copy says nothing about them.
const readerAttributes = new Set(["open", "data-result", "data-held"]);

const status = document.getElementById("status");
const asOf = document.getElementById("as-of");
const offline = document.getElementById("offline");
const pause = document.getElementById("pause");
let paused = false;
// Why the last refresh failed, if it did.
let problem = "";

// A section stands still while it is being read, or its rows would scroll away.
function isBeingRead(section) {
  const selection = getSelection();
  return (
    (!selection.isCollapsed && selection.getRangeAt(0).intersectsNode(section)) ||
    section.querySelector("details[data-holds][open], details[data-holds] :focus-visible") !== null
  );
}

function isHeld(node) {
  return node.nodeName === "SECTION" && node.toggleAttribute("data-held", isBeingRead(node));
}

function keyOf(node) {
  return `${node.nodeName} ${node.id || node.dataset?.key || ""}`;
}

function patch(node, fresh) {
  if (isHeld(node) || node.isEqualNode(fresh)) return;
  if (node.nodeType !== Node.ELEMENT_NODE) {
    node.nodeValue = fresh.nodeValue;
    return;
  }
  for (const name of new Set([...node.getAttributeNames(), ...fresh.getAttributeNames()])) {
    if (readerAttributes.has(name)) continue;
    if (!fresh.hasAttribute(name)) node.removeAttribute(name);
    else if (node.getAttribute(name) !== fresh.getAttribute(name)) node.setAttribute(name, fresh.getAttribute(name));
  }
  patchChildren(node, fresh);
}

function patchChildren(parent, fresh) {
  const unused = Map.groupBy(parent.childNodes, keyOf);
  const wanted = [...fresh.childNodes].map((child) => {
    const match = unused.get(keyOf(child))?.shift();
    if (match) patch(match, child);
    return match ?? child;
  });
  for (const node of [...unused.values()].flat()) {
    if (!isHeld(node)) node.remove();
  }
  // Moving a node drops its focus and selection, so text between elements moves instead of them.
  const elements = wanted.filter((node) => node.nodeType === Node.ELEMENT_NODE);
  const isWanted = new Set(wanted);
  let next = parent.firstElementChild;
  for (const element of elements) {
    while (next && !isWanted.has(next)) next = next.nextElementSibling;
    if (element === next) next = next.nextElementSibling;
    else parent.insertBefore(element, next);
  }
  let following = null;
  for (const node of wanted.reverse()) {
    const isMisplaced = node.parentNode !== parent || node.nextSibling !== following;
    if (node.nodeType !== Node.ELEMENT_NODE && isMisplaced) parent.insertBefore(node, following);
    following = node;
  }
}

function showState() {
  offline.hidden = !problem;
  const text = problem ? `${problem} This page is as of ${asOf.textContent}. Retrying.` : "";
  // A screen reader announces each assignment.
  if (offline.textContent !== text) offline.textContent = text;
  status.textContent = problem ? "Stale" : paused ? "Paused" : status.dataset.health;
  status.dataset.state = status.textContent.toLowerCase();
  pause.textContent = paused ? "Resume" : "Pause";
}

async function refresh() {
  let response, html;
  try {
    response = await fetch(location.href, { signal: AbortSignal.timeout(timeoutMs) });
    html = await response.text();
  } catch {
    return "The exporter cannot be reached. Is the port-forward still running?";
  }
  if (!response.ok) return `The exporter now answers ${response.status} for this page.`;
  const fresh = new DOMParser().parseFromString(html, "text/html");
  if (!fresh.getElementById("status")) return "Something other than the exporter answers at this address.";
  // A pause holds the content still, but never the news that it can no longer be trusted.
  patchChildren(document.getElementById("health"), fresh.getElementById("health"));
  status.dataset.health = fresh.getElementById("status").dataset.health;
  if (paused) return "";
  const focused = document.activeElement;
  patchChildren(document.getElementById("main"), fresh.getElementById("main"));
  if (document.activeElement !== focused) focused.focus({ preventScroll: true });
  asOf.textContent = fresh.getElementById("as-of").textContent;
  document.title = fresh.title;
  return "";
}

if (!document.getElementById("problem")) {
  let timer;
  let isFetching = false;
  const tick = async () => {
    if (isFetching) return;
    clearTimeout(timer);
    isFetching = true;
    try {
      if (!document.hidden) problem = await refresh();
      showState();
    } finally {
      isFetching = false;
      timer = setTimeout(tick, intervalMs);
    }
  };
  pause.hidden = false;
  pause.addEventListener("click", () => {
    paused = !paused;
    showState();
    tick();
  });
  // A page that comes back from another tab, or by Back, has not been refreshed meanwhile.
  const resume = () => {
    status.dataset.health = "As of";
    showState();
    tick();
  };
  document.addEventListener("visibilitychange", resume);
  showState();
  timer = setTimeout(tick, intervalMs);
}
