import { existsSync, mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll, afterEach, describe, expect, test, vi } from 'vitest';
import { toYaml } from '../model/definition/range-spec.ts';
import { planRange } from '../model/plan/plan.ts';
import { inspectRange, loadRange } from '../storage/range/load.ts';
import { armCustom } from './custom/custom-goal.ts';
import { findChallenge, requirePlayable } from './playable.ts';

const scratch = mkdtempSync(join(tmpdir(), 'playable-'));
afterAll(() => rmSync(scratch, { recursive: true }));
afterEach(() => vi.unstubAllEnvs());
writeFileSync(join(scratch, 'outside.sh'), 'exit 0');

function write(goals, files = {}) {
  const folder = mkdtempSync(join(scratch, 'range-'));
  const interfaces = [{ network: 'lab' }];
  const range = {
    range: { name: 'lab', description: 'A range.' },
    networks: [{ name: 'lab', cidr: '10.9.0.0/24', mode: 'isolated' }],
    hosts: [{ name: 'box', os: { type: 'linux' }, image: 'tools', interfaces }],
    attacker: { entry: 'external', interfaces },
    defense: { tier: 'D1', telemetry: [{ source: 'box', collector: 'log', sink: 'box' }] },
  };
  const named = goals.map((goal, index) => ({ id: `g${index}`, ...goal }));
  const challenges = toYaml({ challenges: [{ id: 'one', prompt: 'Go.', goals: named }] });
  const all = { 'range.yaml': toYaml(range), 'challenges.yaml': challenges, ...files };
  for (const [name, content] of Object.entries(all)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    if (content.linkTo) symlinkSync(content.linkTo, join(folder, name));
    else writeFileSync(join(folder, name), content);
  }
  return folder;
}

async function check(folder, options = {}) {
  const loaded = await loadRange(folder);
  const plan = planRange(loaded.range, { challenges: loaded.challenges });
  return requirePlayable({ loaded, plan, challenge: findChallenge(loaded), ...options });
}

const flag = (path) => ({ type: 'flag', host: 'box', path });
const patch = (exploit) => ({ type: 'patch', host: 'box', port: 80, exploit });
const judge = { type: 'judge', rubric: 'Depth.' };

test.each([
  ['goal-needs-vm', [{ type: 'hijack', host: 'box', service: 'app' }]],
  ['observer-missing', [{ type: 'detection', collector: 'log', signal: 'x' }]],
  [
    'goal-setup-failed',
    [{ type: 'lotl', host: 'box', forbid: ['tail'] }],
    {
      'collectors.yaml':
        'collectors: [{ name: log, guest: box, source: { kind: file, path: /a } }]',
    },
  ],
  ['judge-not-configured', [judge]],
  ['plant-path-invalid', [flag('flag.txt')]],
  ['plant-path-shared', [flag('/root/a'), flag('/root//a')]],
  ['unknown-exploit', [patch('none')]],
  ['path-outside-range', [patch('../../outside')]],
  ['path-outside-range', [patch('a')], { 'exploits/a.sh': { linkTo: '../../outside.sh' } }],
  ['path-outside-range', [patch('outside')], { exploits: { linkTo: '..' } }],
  ['path-outside-range', [patch('../poc')], { 'poc.sh': 'exit 0' }],
  ['script-invalid', [patch('a')], { 'exploits/a.sh': '#'.repeat(130_000) }],
])('%s is refused before anything boots (case %#)', async (code, goals, files = {}) => {
  await expect(check(write(goals, files))).rejects.toMatchObject({ code });
});

test('a proof needs no judge, but needs something else to prove', async () => {
  await expect(check(write([judge, flag('/a')]), { exemptJudges: true })).resolves.toBeUndefined();
  await expect(check(write([judge]), { exemptJudges: true })).rejects.toMatchObject({
    code: 'challenge-not-provable',
  });
});

test('lotl is refused while the exec witness is off', async () => {
  vi.stubEnv('RANGE_STUDIO_EXEC_WITNESS', '0');
  const folder = write([{ type: 'lotl', host: 'box', forbid: ['nc'] }]);
  await expect(check(folder)).rejects.toMatchObject({ code: 'observer-missing' });
});

test('lotl is refused on an opaque guest, where it could never be decided', async () => {
  const plan = { guests: [{ name: 'box', kind: 'vm', machine: { opaque: true } }] };
  const folder = write([{ type: 'lotl', host: 'box', forbid: ['nc'] }]);
  await expect(check(folder, { plan })).rejects.toMatchObject({ code: 'observer-missing' });
});

test('lotl may not forbid busybox on the foothold, where it starts every command', async () => {
  const folder = write([{ type: 'lotl', host: 'box', forbid: ['/bin/busybox'] }]);
  await check(folder);
  const plan = { guests: [{ name: 'box' }], foothold: { guest: 'box' } };
  await expect(check(folder, { plan })).rejects.toMatchObject({ code: 'goal-setup-failed' });
});

describe('a custom type', () => {
  const mine = (text, keys = {}) => write([{ type: 'mine', ...keys }], { 'goals/mine.ts': text });

  test('is not run by opening or validating its range', async () => {
    const text = `import { writeFileSync } from 'node:fs';
      writeFileSync(__dirname + '/ran', '');
      export default { keys: (z) => ({ depth: z.number() }), compare: (): boolean => true };`;
    const folder = mine(Buffer.from(`\ufeff${text}`, 'utf16le'), { depth: 3, weight: 2 });
    expect((await loadRange(folder)).challenges[0].goals).toEqual([
      { id: 'g0', type: 'custom', name: 'mine', weight: 2, keys: { depth: 3 } },
    ]);
    expect(existsSync(join(folder, 'goals/ran'))).toBe(false);
    await check(folder);
    expect(existsSync(join(folder, 'goals/ran'))).toBe(true);
  });

  test('must have a module, and its host must exist', async () => {
    const issues = async (folder) => (await inspectRange(folder)).reports[1].issues;
    expect(await issues(write([{ type: 'mine' }]))).toMatchObject([
      { code: 'unknown-goal-type', hint: expect.stringContaining('goals/NAME.ts') },
    ]);
    expect(await issues(mine('', { host: 'nobody' }))).toMatchObject([
      { code: 'unknown-goal-host' },
    ]);
  });

  test.each([
    ['export default { compare() {} }', { extra: 1 }, /Unrecognized key: "extra"/],
    ['export default { kind: "both", compare() {} }', {}, /kind: Invalid option/],
    ['export const compare = 1', {}, /no compare function/],
    ['export default {', {}, /mine\.ts: Unexpected token/],
    ['process.exit(0)', {}, /thread has ended/],
  ])('%j is refused, with the cause', async (text, keys, cause) => {
    await expect(check(mine(text, keys))).rejects.toMatchObject({
      code: 'custom-goal-failed',
      message: expect.stringMatching(cause),
    });
  });

  test("may import nothing that a proof's key would miss", async () => {
    const folder = mine("export { default } from '../shared.ts';");
    writeFileSync(join(folder, 'shared.ts'), 'export default { compare: () => true };');
    await expect(check(folder)).rejects.toThrow('it imports ../shared.ts, which is outside');
  });

  test('that never returns is ended', async () => {
    vi.stubEnv('RANGE_STUDIO_CUSTOM_GOAL_TIMEOUT_S', '1');
    await expect(check(mine('for (;;);'))).rejects.toThrow('it took more than 1 s');
  });

  async function verdictOf(steps, values = [], { runsOutOfTime = false } = {}) {
    const loaded = await loadRange(mine(`export default { ${steps} }`));
    const lossy = { chunks: [], gaps: [{ cause: 'lost' }] };
    const read = async (name) =>
      name === 'log' ? lossy : { chunks: [{ bytes: Buffer.from('{') }], gaps: [] };
    const catchUp = async () => runsOutOfTime && vi.runAllTimers().useRealTimers();
    const evidence = { catchUp, read };
    let close: () => Promise<void>;
    const onClose = (closer) => {
      close = closer;
    };
    const context = { loaded, evidence, onClose, range: { plan: { guests: [] } } };
    const armed = await armCustom(loaded.challenges[0].goals[0], context);
    if (runsOutOfTime) vi.useFakeTimers({ toFake: ['setTimeout'] });
    const verdict = armed.check(values);
    if (runsOutOfTime && values.length > 0) vi.runAllTimers().useRealTimers();
    return verdict.finally(close);
  }

  test('is indeterminate over a gap that it did not ask about', async () => {
    const reading = (method) =>
      verdictOf(`gather: ({ evidence }) => evidence.${method}('log'), compare: () => true`);
    expect((await reading('text')).state).toBe('indeterminate');
    expect((await reading('gaps')).state).toBe('achieved');
  });

  test('is achieved by a right value after one that it chokes on', async () => {
    const parsing = 'kind: "submitted", compare: ({ submission }) => JSON.parse(submission) === 42';
    expect((await verdictOf(parsing, ['{'])).state).toBe('failed');
    expect((await verdictOf(parsing, ['{', '42'])).state).toBe('achieved');
  });

  test('is failed by a value that it never finishes with', async () => {
    const hanging = `kind: 'submitted', compare: () => new Promise(() => {})`;
    const verdict = await verdictOf(hanging, ['x'], { runsOutOfTime: true });
    expect(verdict.state).toBe('failed');
  });

  test.each([
    ['throws in gather', 'async ({ evidence }) => JSON.parse(await evidence.text("web"))', 'true'],
    ['throws in compare', '({ evidence }) => evidence.text("web")', 'JSON.parse(gathered)'],
    ['gives no verdict', '({ evidence }) => evidence.text("web")', '({ partial: +gathered })'],
    ['crashes', '({ evidence }) => evidence.text("web")', 'process.exit(1)'],
    ['hangs', '({ evidence }) => evidence.text("web")', 'new Promise(() => {})'],
  ])("is failed when it %s over a guest's data", async (how, gather, compare) => {
    const steps = `gather: ${gather}, compare: ({ gathered }) => ${compare}`;
    expect(await verdictOf(steps, [], { runsOutOfTime: how === 'hangs' })).toMatchObject({
      state: 'failed',
      reason: expect.stringContaining('The check failed'),
    });
  });

  test('cannot reach a guest after its setup, or give credit above 1', async () => {
    const keeping = 'setup: (tools) => tools, compare: ({ state }) => state.readFile("box", "/a")';
    expect(await verdictOf(keeping)).toMatchObject({
      state: 'indeterminate',
      reason: expect.stringContaining('readFile cannot be called in this step'),
    });
    expect(await verdictOf('compare: () => ({ partial: 2 })')).toMatchObject({
      state: 'indeterminate',
      reason: expect.stringContaining('partial: Too big'),
    });
  });
});
