// Talking to the relay.

const PATIENCE = 10000;

let secret = stored('sessionStorage', 'weir-key');

// Takes a link from `weir ctl dashboard`, its key, or the admin token.
function useSecret(text) {
  secret = stored('sessionStorage', 'weir-key', text.trim().replace(/^.*#key=/, ''));
}

// The key leaves the address bar at once, so that it is not bookmarked or shared by accident.
function takeKeyFromAddress() {
  if (!location.hash.startsWith('#key=')) return;
  useSecret(location.hash);
  history.replaceState(null, '', location.pathname + location.search);
}

async function call(page, parameters = {}, method = 'GET') {
  const query = new URLSearchParams(Object.entries(parameters).filter(([, value]) => value));
  const response = await fetch(`api/${page}?${query}`, {
    method,
    headers: /^[ -~]+$/.test(secret ?? '') ? {Authorization: `Bearer ${secret}`} : {},
    signal: AbortSignal.timeout(PATIENCE),
  });
  const answer = await response.json();
  if (!response.ok) throw Object.assign(new Error(answer.error), {status: response.status});
  return answer;
}

// Asks again and again, but never while the tab is hidden, and at most a fiftieth of the time when
// `isCostly`. Returns a function that asks now; answers to earlier questions are then dropped.
function poll({ask, show, fail = () => {}, every, isCostly = false}) {
  let latest = 0;
  let timer;
  async function turn() {
    const mine = ++latest;
    const began = performance.now();
    clearTimeout(timer);
    const outcome = await ask().then(answer => () => show(answer), error => () => fail(error));
    if (mine !== latest) return;
    const rest = isCostly ? Math.min(50 * (performance.now() - began), 60000) : 0;
    timer = setTimeout(() => document.hidden || turn(), Math.max(every, rest));
    outcome();
  }
  document.addEventListener('visibilitychange', () => document.hidden || turn());
  return turn;
}
