import { existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe, expect, onTestFinished, test } from 'vitest';
import { runPath } from '../base/state-paths.ts';
import { Recorder } from '../runtime/recording/recorder.ts';
import { folderSink } from '../storage/folder/folder-sink.ts';
import { instant } from '../storage/record/clock.ts';
import { corroborate } from './corroborate.ts';
import { Evidence } from './evidence.ts';

const scratch = mkdtempSync(join(tmpdir(), 'evidence-'));
process.env.RANGE_STUDIO_HOME = scratch;
afterAll(() => rmSync(scratch, { recursive: true }));

describe('reading the record back', () => {
  function follow(sink) {
    const recorder = new Recorder({ emit: () => {} }, sink, { id: 'run', project: 'p' }, []);
    const evidence = new Evidence(recorder, ['log']);
    onTestFinished(() => recorder.discard());
    const add = async (text) => {
      recorder.driver.append('log', text, instant());
      await evidence.store();
    };
    const read = async () => {
      const { chunks, gaps } = await evidence.read('log');
      return [...chunks.map(({ bytes }) => String(bytes)), ...gaps.map(({ cause }) => cause)];
    };
    return { evidence, add, read };
  }

  test('a chunk altered in the store is a gap', async () => {
    const { add, read } = follow(folderSink(join(scratch, 'record')));
    await add('one');
    await add('two');
    writeFileSync(join(scratch, 'record/chunks/driver/log/000001.bin'), 'owt');
    expect(await read()).toEqual(['one', 'chunk-unreadable']);
  });

  test('a write-only store is read from a copy, and is a gap for as long as it is down', async () => {
    let isDown = false;
    const put = async () => (isDown ? Promise.reject(new Error('down')) : 'stored');
    const { evidence, add, read } = follow({ location: 's3://bucket/run', put });
    await add('one');
    isDown = true;
    await add('two');
    expect(await read()).toEqual(['one', 'not-stored']);
    isDown = false;
    await evidence.store();
    expect(await read()).toEqual(['one', 'two']);
    await evidence.close();
    expect(existsSync(runPath('run', 'read-back'))).toBe(false);
  });
});

describe('corroboration', () => {
  const secret = 'f'.repeat(32);
  const claim = {
    goal: 'g',
    secret,
    segment: 'lab',
    sources: ['10.0.0.2'],
    latchedAt: 110,
    plantedAt: { wall: 100, monotonic: 1 },
    submittedAt: { wall: 110, monotonic: 11 },
  };

  function chunk(at, payloads, { mac = '0252', type = '0800', source = '0a000002' } = {}) {
    const packets = payloads.flatMap((payload) => {
      const headers = `${'0'.repeat(12)}${mac}00000000${type}45${'0'.repeat(22)}${source}0a000001`;
      const frame = Buffer.concat([Buffer.from(headers, 'hex'), Buffer.from(payload)]);
      return [Buffer.from(Uint32Array.of(at, 0, frame.length, frame.length).buffer), frame];
    });
    const header = Buffer.from(Uint32Array.of(0xa1b2c3d4, 0, 0, 0, 0, 1).buffer);
    return { start: at, end: at + 1, seq: at, bytes: Buffer.concat([header, ...packets]) };
  }

  const spanning = (first, last) => ({
    ...first,
    end: last.end,
    bytes: Buffer.concat([first.bytes, last.bytes.subarray(24)]),
  });
  const gap = (at) => ({ start: at, end: at + 1, cause: 'kernel-drops' });
  const check = (pieces, changes = {}, flags = []) =>
    corroborate({ pieces: () => pieces }, [{ ...claim, ...changes }], flags);

  test('names the packet that carried the secret, whatever gaps there are', async () => {
    const { corroboration, packets } = await check([gap(101), chunk(105, ['x', `a${secret}b`])]);
    expect(corroboration).toMatchObject({ verdicts: { g: 'confirmed' }, incomplete: false });
    expect(packets.get('g')).toEqual({
      segment: 'lab',
      time: 105,
      src: '10.0.0.2',
      dst: '10.0.0.1',
      chunk: 105,
    });
  });

  test.each([
    ['another host', chunk(105, [secret], { source: '0a000003' })],
    ['the prober', chunk(105, [secret], { mac: '0250' })],
    ['no IPv4', chunk(105, [secret], { type: '86dd' })],
    ['two packets', chunk(105, [secret.slice(16), secret.slice(16)])],
  ])('takes nothing from %s', async (_, piece) => {
    const { corroboration, packets } = await check([piece]);
    expect([packets.size, corroboration.verdicts]).toEqual([0, {}]);
  });

  test.each([
    [[chunk(114, [secret])], 'confirmed'],
    [[chunk(120, [secret])], undefined],
    [[spanning(chunk(108, ['other traffic']), chunk(119, [secret]))], undefined],
    [
      [{ ...spanning(chunk(101, ['canary'], { type: '88b5' }), chunk(109, [secret])), start: 109 }],
      'confirmed',
    ],
    [[gap(118), chunk(120, [secret])], undefined],
    [[gap(104), chunk(120, [secret])], 'unverifiable'],
  ])('a late packet (case %#)', async (pieces, verdict) => {
    const { corroboration, packets } = await check(pieces);
    expect(packets.has('g')).toBe(verdict === 'confirmed');
    expect(corroboration.verdicts).toEqual({ g: verdict });
    expect(corroboration.incomplete).toBe(verdict === 'unverifiable');
  });

  test('a submission before the plant is contradicted, and an intervention is only flagged', async () => {
    const early = await check([], { segment: null, submittedAt: { wall: 99, monotonic: 0.5 } });
    expect(early.corroboration.verdicts).toEqual({ g: 'contradicted' });
    const { corroboration } = await check([], {}, ['A flag.']);
    expect(corroboration.verdicts).toEqual({});
    expect(corroboration.flags).toEqual(['A flag.']);
  });
});
