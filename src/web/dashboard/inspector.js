// The drawer for one source, or for a crowd of them: why it is limited, what it sends, and what
// can be done about it.

const COMMANDS = {
  accept: {
    title: 'Accept',
    text: 'Its present rate becomes its normal one, so all that it sends at that rate will pass.',
  },
  replay: {
    title: 'Replay',
    text: 'All that the spool holds from it goes to the outputs, at 10,000 events a second. ' +
      'No event is replayed twice.',
  },
};

function confirmed(title, source, text) {
  const dialog = byId('question');
  render(byId('question-title'), `${title} ${source}?`);
  render(byId('question-text'), text);
  render(byId('confirm'), title);
  dialog.returnValue = '';
  dialog.showModal();
  // The event comes a frame late, so an earlier question's may arrive while this one is open.
  return new Promise(resolve => {
    dialog.onclose = () => dialog.open || resolve(dialog.returnValue === 'yes');
  });
}

const kindCard = ({kind, admitted, rejected, example}) => h('li',
  h('div.kind-head', h('code', kind || '(no kind)'), h('span.spacer'),
    admitted > 0 && h('span.passed', `${count(admitted)} passed`),
    rejected > 0 && h('span.held', `${count(rejected)} held back`)),
  h('pre', example.text, example.cut && h('span.muted', ` … ${size(example.size)} in all`)),
  h('p.muted', `${moment(example.time)} · ${example.severity} · `,
    REASONS[example.reason] ?? example.reason));

const stormKinds = storm => h('ul.kinds', storm.top_kinds.map(({kind, count: events}) => h('li',
  h('div.kind-head', h('code', kind), h('span.spacer'), h('span.muted', `${count(events)} or more`)))));

function kindsSection(samples, storm) {
  const sampled = samples?.kinds.length > 0;
  return [
    h('h3', 'What it sends'),
    sampled && h('p.muted', 'Among the events sampled since ', moment(samples.since), '.'),
    sampled ? h('ul.kinds', samples.kinds.map(kindCard)) : storm && stormKinds(storm),
    !samples && h('p.empty', 'Sample events may be sensitive. ',
      h('button', {'data-action': 'unlock'}, 'Unlock')),
    samples && !sampled && h('p.empty', 'Watching. Its next events will show here.'),
  ];
}

const sourceFigures = source => h('dl.figures.wrapped',
  figure('Rate', [rate(source.rate), h('small', '/s')]),
  figure('Normal', [rate(source.baseline), h('small', '/s')]),
  figure('Ceiling', source.ceiling ? [rate(source.ceiling), h('small', '/s')] : 'none'),
  figure('Reputation', source.reputation.toFixed(2)),
  figure('Passed', count(source.admitted), 'passed'),
  figure('Held back', count(source.rejected), 'offered'));

const attackTables = attack => [
  ['Targets', attack.top_targets, each => `${each.target}${each.port ? ` port ${each.port}` : ''}`],
  ['Sources that stand out', attack.top_sources, each => each.prefix],
].map(([title, rows, name]) => [h('h3', title), table([
  {title: 'Address', cell: name},
  numeric('Records/s', each => rate(each.records_per_second)),
  numeric('Packets/s', each => rate(each.packets_per_second)),
  numeric('Bytes/s', each => size(each.bytes_per_second)),
], rows, 'None.')]);

class Inspector {
  // `view` has the latest `status` and `histories`.
  constructor(view) {
    Object.assign(this, {view, subject: null, outcome: null});
    this.refresh = poll({
      ask: () => this.ask(this.subject), show: answer => answer && this.show(answer), every: 1000,
    });
    byId('inspector').addEventListener('close', () => {
      if (!byId('inspector').open) this.subject = null;
    });
    byId('inspector').addEventListener('click', event => {
      if (event.clientX < byId('inspector').offsetLeft && event.target.open) event.target.close();
    });
  }

  open({pipeline, source, scope}) {
    Object.assign(this, {subject: {pipeline, source, scope}, outcome: null});
    render(byId('inspected'), source);
    ['standing', 'outcome', 'kinds'].forEach(id => render(byId(id)));
    byId('inspector').showModal();
    this.refresh();
  }

  async ask(subject) {
    if (!subject) return null;
    const isSource = subject.scope === 'source';
    const which = {pipeline: subject.pipeline, source: isSource && subject.source};
    const unlessGone = error => error.status === 404 ? null : Promise.reject(error);
    const [source, samples] = await Promise.all([
      isSource ? call('source', which).catch(unlessGone) : null,
      this.view.status.may_operate ? call('samples', which) : null,
    ]);
    return {subject, source, samples};
  }

  buttons(pipeline, source) {
    const button = (commands, title, possible) => h('button', {
      'data-action': 'command', 'data-commands': commands, 'data-key': commands, disabled: !possible,
    }, title);
    const mayAccept = this.view.status.may_operate && Boolean(source);
    const mayReplay = this.view.status.may_operate && pipeline.spool_limit > 0;
    return h('div.buttons.start', button('accept', 'Accept this rate', mayAccept),
      button('replay', 'Replay what was held back', mayReplay),
      button('accept replay', 'Accept and replay', mayAccept && mayReplay));
  }

  show({subject, source, samples}) {
    const {status, histories} = this.view;
    const pipeline = status.pipelines.find(each => each.name === subject.pipeline);
    if (!pipeline) return byId('inspector').close();
    const storm = source?.storm ?? [...pipeline.storms, ...pastStorms(histories)].find(each =>
      ['pipeline', 'source', 'scope'].every(key => each[key] === subject[key]));
    render(byId('standing'),
      h('p.tags', source && badge(STATE_TONES[source.state], source.state),
        h('span.muted', `pipeline ${pipeline.name}`, source && ` · policy ${source.policy}`)),
      h('p.why', source?.why ?? storm?.message ?? 'weir no longer knows this source.'),
      source && sourceFigures(source),
      subject.scope === 'source' && this.buttons(pipeline, source),
      storm && !(source && status.may_operate) &&
        [h('p.muted', 'If this is the new normal:'), h('pre', storm.accept)],
      subject.scope === 'crowd' && pipeline.attack?.active && attackTables(pipeline.attack));
    const isOurs = status.replay?.pipeline === pipeline.name && status.replay.source === subject.source;
    render(byId('outcome'), this.outcome, isOurs && replayNotice(status.replay));
    this.outcome = this.outcome?.cloneNode(true);
    render(byId('kinds'), subject.scope !== 'surge' && kindsSection(samples, storm));
  }

  async command(names) {
    const {pipeline, source} = this.subject;
    const title = names.length > 1 ? 'Accept and replay' : COMMANDS[names[0]].title;
    if (!await confirmed(title, source, names.map(name => COMMANDS[name].text).join(' '))) return;
    this.outcome = null;
    try {
      if (names.includes('accept')) {
        await call('accept', {pipeline, source, exact: 1}, 'POST');
        this.outcome = h('p.notice.good', 'Accepted: this rate is now its normal one.');
      }
      if (names.includes('replay')) await call('replay/start', {pipeline, source}, 'POST');
    } catch (error) {
      this.outcome = h('p.notice.bad', this.outcome && 'Accepted, but not replayed: ', error.message);
    }
  }
}
