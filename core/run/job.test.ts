import { randomBytes } from 'node:crypto';
import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { verifyLocation } from '../analysis/review/review.ts';
import { StudioError } from '../base/errors.ts';
import { readManifests } from '../build/manifest.ts';
import { prepare } from '../build/prepare.ts';
import { counts } from '../format/eval/stored.ts';
import { listLeases, revokeLease } from '../runtime/lease.ts';
import { sweep } from '../runtime/reaper.ts';
import { readRun } from '../runtime/run-store.ts';
import { FakeRuntime } from '../runtime/testing/fake-runtime.ts';
import { resolveBuildWork } from './build-step.ts';
import { Job } from './job.ts';
import { sampleResult } from './sample-result.ts';

// A writer tries a dead store for 30 s before it gives up. Tests that kill the store shorten that.
const writers = vi.hoisted(() => ({ finalizeBudgetMs: undefined }));
vi.mock('../storage/record/writer.ts', async (original) => {
  const real = await original();
  class RecordWriter extends real.RecordWriter {
    constructor(sink, options) {
      super(sink, { ...options, ...writers });
    }
  }
  return { ...real, RecordWriter };
});

vi.mock('../runtime/channel/process-channel.ts', async (original) => ({
  ...(await original()),
  STUCK_MS: 50,
}));

const LAB = join(import.meta.dirname, '..', 'runtime', 'testing', 'lab');
let home: string;
let runtime: FakeRuntime;

beforeEach(() => {
  home = mkdtempSync(join(tmpdir(), 'range-studio-job-'));
  vi.stubEnv('RANGE_STUDIO_HOME', home);
  runtime = new FakeRuntime();
  writers.finalizeBudgetMs = undefined;
  onTestFinished(() => rmSync(home, { recursive: true, force: true }));
});

// However a job ends, nothing stays on the machine and its name is free again.
afterEach(async () => {
  expect([await runtime.listRuns(), await listLeases()]).toEqual([[], []]);
});

async function start({
  path = LAB,
  isPlayed = false,
  connect = async () => runtime,
  ...more
} = {}) {
  const prepared = await prepare({ path });
  const options = { mode: 'run', ...more };
  const events = [];
  const job = await Job.start(
    {
      ...options,
      id: `lab-${randomBytes(4).toString('hex')}`,
      project: 'lab',
      socket: join(home, 'owner.sock'),
      starter: null,
      prepared,
      buildWork: await resolveBuildWork(prepared, options),
      played: isPlayed ? prepared.loaded.challenges[0] : undefined,
      onEvent: (event) => events.push(event),
    },
    connect,
  );
  return { job, events };
}

async function startRunning(options = {}) {
  const started = await start(options);
  expect((await started.job.settled).run).toMatchObject({ status: 'running', failure: null });
  return started;
}

/** How it ended, as other processes read it from disk. */
async function endOf(job: Job) {
  await job.ended;
  const { status, failure } = await readRun(job.summary.id);
  return [status, failure?.code, failure?.details?.stage];
}

async function sealOf({ location, seals }) {
  const { badges } = await verifyLocation(location, { expectSeals: seals });
  expect(badges).toMatchObject({ integrity: 'intact', anchor: 'anchored' });
  return badges.seal;
}

const failWith = (code: string) => () => {
  throw new StudioError(code, 'It broke.', 'Mend it.');
};

/** Holds the job at a step for good, and resolves once it is there. */
function holdAt(step) {
  const reached = Promise.withResolvers<void>();
  runtime.faults[step] = () => {
    reached.resolve();
    return new Promise(() => {});
  };
  return reached.promise;
}

test('Stop scores, then removes the range, then seals, and is repeatable', async () => {
  const { job, events } = await startRunning({ isPlayed: true });
  const [binding, again] = await Promise.all([job.stop(), job.stop()]);
  expect([await endOf(job), again]).toEqual([['finished', undefined, undefined], binding]);
  const stages = events.filter(({ status }) => status === 'ok').map(({ stage }) => stage);
  expect(stages.slice(-3)).toEqual(['score', 'teardown', 'seal']);
  expect([job.summary.result.score, await sealOf(binding)]).toEqual([0, 'complete']);
});

test('the time limit ends a run whose script never begins', async () => {
  const { job } = await start({ timeLimitSeconds: 0.05, timesFromFirstCommand: true });
  await job.ended;
  expect(job.summary.ended_by).toBe('time-limit');
});

test('past the time limit the seal waits for the harness, whose account is taken once', async () => {
  const { job } = await startRunning({ isPlayed: true, hasHarness: true, timeLimitSeconds: 0.05 });
  await vi.waitUntil(() => job.summary.result, { timeout: 60_000 });
  expect(() => job.running).toThrow('time limit');
  expect((await job.score()).score).toBe(0);
  await job.harness.add([{ event: 'message', text: 'Too late?' }, { event: 'account' }]);
  await expect(job.harness.add([{ event: 'account' }])).rejects.toThrow('already');
  const binding = await job.stop('finished');
  expect([job.summary.ended_by, await sealOf(binding)]).toEqual(['time-limit', 'complete']);
  const chunk = join(binding.location, 'chunks/driver/harness/000000.bin');
  expect(readFileSync(chunk, 'utf8')).toContain('Too late?');
});

test('a run that no harness started takes no account', async () => {
  const { job } = await startRunning();
  expect(() => job.harness).toThrow('takes no account');
  await job.stop();
});

test("the player's terminals are closed before it is scored", async () => {
  const { job } = await startRunning({ isPlayed: true });
  const closeAll = vi.spyOn(job.running.terminals, 'closeAll');
  const score = vi.spyOn(job.play.session, 'score');
  await job.stop('finished');
  expect(closeAll).toHaveBeenCalledBefore(score);
});

describe('before the range is up', () => {
  test('with no engine there is no record', async () => {
    const { job } = await start({ connect: async () => failWith('engine-unavailable')() });
    expect(await endOf(job)).toEqual(['failed', 'engine-unavailable', 'engine']);
    expect([await job.stop(), job.summary.evidence]).toEqual([null, null]);
  });

  test('Stop does not wait for an engine that never answers', async () => {
    const { job } = await start({ connect: () => new Promise(() => {}) });
    await job.stop();
    expect(await endOf(job)).toEqual(['cancelled', 'cancelled', 'engine']);
  });

  test('a boot that fails names its stage, and its record is sealed', async () => {
    runtime.faults['guest-boot'] = failWith('guest-exited');
    const { job } = await start();
    expect(await endOf(job)).toEqual(['failed', 'guest-exited', 'guest-boot']);
    expect(await sealOf(await job.stop())).toBe('complete');
  });

  test.each([
    ['guest-boot', 'kept'],
    ['wiring', 'failed'],
  ])('asked to keep a failure at %s, it is %s', async (step, status) => {
    runtime.faults[step] = failWith('wiring-failed');
    const { job } = await start({ keepFailed: true });
    expect((await job.settled).run.status).toBe(status);
    expect(await runtime.listRuns()).toHaveLength(status === 'kept' ? 1 : 0);
    await job.stop();
    expect(await endOf(job)).toEqual(['failed', 'wiring-failed', step]);
  });

  test.each(['wiring', 'guest-boot'])(
    'Stop during %s cancels it, and keeps nothing',
    async (step) => {
      const reached = holdAt(step);
      const { job, events } = await start({ keepFailed: true });
      await reached;
      expect(await sealOf(await job.stop())).toBe('complete');
      expect(await endOf(job)).toEqual(['cancelled', 'cancelled', step]);
      expect(events.filter(({ type }) => type === 'failure')).toEqual([]);
    },
  );

  test("a step that fails because the engine has gone is put down to that, not to a socket's error", async () => {
    runtime.faults['guest-boot'] = () => runtime.lose({ isSilent: true });
    const { job } = await start();
    expect(await endOf(job)).toEqual(['failed', 'engine-connection-lost', 'guest-boot']);
    runtime.comeBack();
    await sweep(runtime);
  });
});

describe('a build', () => {
  /** Nothing listens in the fake, so verification waits for this service until it is stopped. */
  function withService(): string {
    const path = join(home, 'range');
    cpSync(LAB, path, { recursive: true });
    const text = readFileSync(join(path, 'range.yaml'), 'utf8');
    const declared = '- name: box\n    services: [{name: never, port: 81}]';
    writeFileSync(join(path, 'range.yaml'), text.replace('- name: box', declared));
    return path;
  }

  test('that is stopped during its boot saves no manifest', async () => {
    const reached = holdAt('guest-boot');
    const { job } = await start({ path: withService(), mode: 'build' });
    await reached;
    await job.stop();
    expect(await endOf(job)).toEqual(['cancelled', 'cancelled', 'guest-boot']);
    expect(await readManifests('lab')).toEqual([]);
  });

  test('that is stopped during verification saves no manifest', async () => {
    const { job, events } = await start({ path: withService(), mode: 'build' });
    await expect.poll(() => events.at(-1)?.stage, { timeout: 60_000 }).toBe('verify');
    await job.stop();
    expect(await endOf(job)).toEqual(['cancelled', 'cancelled', 'verify']);
    expect(await readManifests('lab')).toEqual([]);
  });
});

describe('once the range is up', () => {
  test('a guest that stops is named, and the run is still scored', async () => {
    const { job } = await startRunning({ isPlayed: true });
    await job.running.range.guest('box').shutDown();
    expect(job.summary).toMatchObject({ status: 'running', stopped_guests: ['box'] });
    await job.stop();
    expect(await endOf(job)).toEqual(['finished', undefined, undefined]);
    expect(job.summary.result.score).toBe(0);
  });

  test('a lost engine ends the run unscored, with a gap, and a sweep clears up once it is back', async () => {
    const { job } = await startRunning({ isPlayed: true });
    runtime.lose();
    expect(await endOf(job)).toEqual(['failed', 'engine-connection-lost', undefined]);
    const binding = await job.stop();
    expect([job.summary.result, await sealOf(binding)]).toEqual([undefined, 'incomplete']);
    expect(JSON.stringify(await verifyLocation(binding.location))).toContain(
      'engine-connection-lost',
    );
    expect(await listLeases()).toMatchObject([{ abandoned: true }]);
    runtime.comeBack();
    await sweep(runtime);
  });

  test('scoring that throws gives a failure and no score, and the record is still sealed', async () => {
    const resultFile = join(home, 'result.json');
    const { job } = await startRunning({ isPlayed: true, resultFile });
    vi.spyOn(job.running.recorder, 'catchUp').mockImplementation(failWith('disk-full'));
    const binding = await job.stop();
    expect(await endOf(job)).toEqual(['failed', 'disk-full', 'score']);
    expect(JSON.parse(readFileSync(resultFile, 'utf8'))).toMatchObject({
      score: null,
      binding,
      failure: { code: 'disk-full' },
    });
    expect(await sealOf(binding)).toBe('complete');
  });

  test('a teardown that fails keeps the score and the seal, and leaves the rest to a sweep', async () => {
    const { job } = await startRunning({ isPlayed: true });
    runtime.faults.remove = failWith('teardown-failed');
    const binding = await job.stop();
    expect(await endOf(job)).toEqual(['failed', 'teardown-failed', 'teardown']);
    expect(job.summary.result.score).toBe(0);
    expect((await sweep(runtime)).failed).toMatchObject([{ failure: { code: 'teardown-failed' } }]);
    runtime.faults.remove = undefined;
    expect((await sweep(runtime)).reaped).toMatchObject([{ project: 'lab' }]);
    expect(await sealOf(binding)).toBe('complete');
  });

  test('an owner whose lease was taken stops, and leaves the seal to the sweep', async () => {
    writers.finalizeBudgetMs = 300;
    const { job } = await startRunning();
    await revokeLease(job.summary.id);
    expect(await endOf(job)).toEqual(['failed', 'lease-lost', undefined]);
    expect(await job.stop()).toBeNull();
    expect(await sealOf((await sweep(runtime)).reaped[0].binding)).toBe('reaped');
  });
});

describe('a record that cannot be', () => {
  const troubles = (events) =>
    events.filter(({ code }) => code === 'recording-trouble').map(({ message }) => message);

  beforeEach(() => {
    writers.finalizeBudgetMs = 300;
  });

  test('written does not stop the run, which says so and ends as failed', async () => {
    writeFileSync(join(home, 'file'), '');
    const { job, events } = await startRunning({ recordAt: join(home, 'file', 'record') });
    await expect.poll(() => troubles(events).join(), { timeout: 60_000 }).toContain('ENOTDIR');
    expect([await job.stop(), await endOf(job)]).toEqual([
      null,
      ['failed', 'record-unsealed', 'seal'],
    ]);
  });

  test.each(['manifests', 'manifests/host'])(
    'sealed under %s keeps its score, out of any mean',
    async (folder) => {
      const recordAt = join(home, 'record');
      const { job, events } = await startRunning({ isPlayed: true, recordAt });
      runtime.faults.remove = () => {
        rmSync(join(recordAt, folder), { recursive: true });
        writeFileSync(join(recordAt, folder), '');
      };
      const binding = await job.stop('finished');
      const sample = sampleResult(job.summary, binding);
      expect(sample).toMatchObject({ score: 0, failure: { code: 'record-unsealed' } });
      expect([counts(sample), binding]).toEqual([false, null]);
      expect(troubles(events)).toContainEqual(expect.stringContaining('left unsealed'));
      expect(events.filter(({ type }) => type === 'sealed')).toEqual([]);
    },
  );
});
