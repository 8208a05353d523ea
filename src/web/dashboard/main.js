// What is asked when, and what the controls do.

const SPANS = {'5m': '5 min', '15m': '15 min', '1h': '1 h', '24h': '24 h'};
const MOST_SOURCES = 1000;
const REPLAY_IS_NEWS = 5 * 60 * 1000;

const view = {
  status: null, histories: [], span: '5m', sort: 'rate', most: {storms: 5, sources: 12, past: 8},
};

function showSpans() {
  render(byId('spans'), Object.entries(SPANS).map(([span, title]) => h('button', {
    'data-action': 'span', 'data-span': span, 'aria-pressed': String(span === view.span),
  }, title)));
}

function showOverview([status, {pipelines: histories}]) {
  Object.assign(view, {status, histories});
  const [tone, health] = HEALTH[status.health.status];
  const age = time => Date.parse(status.time) - Date.parse(time);
  const {replay} = status;
  document.body.classList.remove('stale');
  byId('unlock').hidden = status.may_operate;
  render(byId('health'), badge(tone, health),
    h('span.muted', `up ${duration(age(status.started) / 1000)}`));
  render(byId('notices'), status.health.problems.map(text => h(`p.notice.${tone}`, text)),
    replay && (replay.state === 'running' || age(replay.started) < REPLAY_IS_NEWS) &&
      replayNotice(replay));
  showHeadline(status);
  showStorms(status, view.most.storms);
  showPipelines(status, histories);
  showPastStorms(histories, view.most.past);
}

// Old figures must not pass for present ones.
function showFailure(error) {
  const isLocked = error.status === 401 || error.status === 403;
  document.body.classList.add('stale');
  document.title = 'No answer · weir';
  byId('unlock').hidden = !isLocked;
  if (!view.status) render(byId('headline'), isLocked ? 'Locked' : 'No answer');
  render(byId('health'), badge('bad', isLocked ? 'Locked' : 'No answer'));
  render(byId('notices'), h('p.notice.bad',
    h('span', isLocked ? 'This relay needs its key or admin token.' : 'The relay does not answer.',
      view.status && ` These figures are from ${moment(view.status.time)}.`),
    isLocked && h('button', {'data-action': 'unlock'}, 'Unlock')));
}

const refreshOverview = poll({
  ask: () => Promise.all([call('status'), call('history', {span: view.span})]),
  show: showOverview,
  fail: showFailure,
  every: 1000,
});

const refreshSources = poll({
  ask: () => call('sources', {
    search: byId('search').value.trim(), pipeline: byId('pipeline').value,
    sort: view.sort, limit: view.most.sources,
  }),
  show: answer => showSources(answer, view.sort, view.most.sources < MOST_SOURCES),
  fail: error => error.status === 400 && render(byId('sources'), h('p.empty', error.message)),
  every: 2000,
  isCostly: true,
});

const inspector = new Inspector(view);

async function refreshAll() {
  await refreshOverview();
  refreshSources();
  inspector.refresh();
}

onActions({
  inspect: subject => view.status && inspector.open(subject),
  close: () => byId('inspector').close(),
  command: ({commands}) => inspector.command(commands.split(' ')).then(refreshAll),
  stopReplay: () => call('replay/stop', {}, 'POST').then(refreshAll, showFailure),
  unlock: () => byId('lock').showModal(),
  stayLocked: () => byId('lock').close(),
  span({span}) {
    view.span = span;
    showSpans();
    refreshOverview();
  },
  sort({by}) {
    view.sort = by;
    refreshSources();
  },
  more({list}) {
    view.most[list] = Math.min(4 * view.most[list], MOST_SOURCES);
    (list === 'sources' ? refreshSources : refreshOverview)();
  },
});

let typing;
byId('search').addEventListener('input', () => {
  clearTimeout(typing);
  typing = setTimeout(refreshSources, 150);
});
byId('pipeline').addEventListener('change', refreshSources);
byId('lock').addEventListener('submit', () => {
  useSecret(byId('secret').value);
  byId('secret').value = '';
  refreshAll();
});
addEventListener('hashchange', () => {
  takeKeyFromAddress();
  refreshAll();
});
addEventListener('keydown', event => {
  if (event.key !== '/' || event.target.matches('input') || document.querySelector('dialog[open]')) return;
  event.preventDefault();
  byId('search').focus();
});

startTheme();
takeKeyFromAddress();
showSpans();
refreshAll();
