import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import { shippedPath } from '../../base/installation.ts';
import { openInWireshark } from './exports.ts';
import { changeFindings, findingsPath, readFindings } from './findings.ts';
import { ask, openRecording } from './open-recording.ts';
import {
  corpus,
  freshPath,
  hasCorpus,
  load,
  rowsOf,
  START,
  writeRun,
} from './testing/recordings.ts';
import { pcap, tcp } from './testing/traffic.ts';

beforeEach(() => void vi.stubEnv('RANGE_STUDIO_HOME', freshPath('home')));
afterEach(() => void vi.unstubAllEnvs());

async function sealedRun(more?) {
  const location = freshPath('run');
  const { writer, add } = writeRun(location);
  more?.(add);
  await writer.seal();
  return location;
}

const laneStates = ({ lanes }) => Object.fromEntries(lanes.map(({ id, state }) => [id, state]));

describe('a record', () => {
  test.skipIf(!hasCorpus)(
    'written by another tool has its lanes, and its snapshot counted once',
    async () => {
      const summary = (await load(corpus('evidence', 'record-clean'))).summary();
      expect(summary).toMatchObject({ packets: 14, notices: [] });
      expect(new Set(summary.lanes.map(({ kind }) => kind))).toEqual(
        new Set(['stages', 'goals', 'terminal', 'segment', 'exec', 'telemetry', 'console']),
      );
    },
  );

  test('leads from each command to its packets and processes', async () => {
    const recording = await load(await sealedRun());
    const effects = [];
    for (const { text, from, to, lane, wall } of recording.commands().rows) {
      const { total } = await recording.locate({
        filter: '',
        canaries: false,
        within: { from, to },
        wall: to,
      });
      effects.push([text, total, recording.effects({ lane, wall }).rows.map((one) => one.line)]);
    }
    expect(effects).toEqual([
      ['curl shop.lab/flag', 9, ['curl shop.lab/flag']],
      ['nc -z db 22', 1, ['nc -z db 22']],
    ]);
  });

  test("shows a packet's command even when the echo reached the recorder just after it", async () => {
    const recording = await load(await sealedRun());
    const early = { lane: 'terminal/main', wall: START + 19.95 };
    expect((await recording.screen(early)).text).not.toContain('nc -z');
    expect(await recording.screen({ ...early, withEcho: true })).toMatchObject({
      cols: 60,
      text: expect.stringMatching(/nc -z db 22$/),
    });
  });

  test('is searched, stepped and drawn across its lanes', async () => {
    const recording = await load(await sealedRun());
    expect((await recording.search({ text: '/FLAG' })).rows.map(({ lane }) => lane)).toEqual([
      'terminal/main',
      'exec/kali',
      'telemetry/access',
    ]);
    expect(recording.step({ wall: START + 5, direction: 1 })).toBe(START + 20);
    const drawn = recording.timeline({ from: START, to: START + 22, bins: 2 });
    expect(drawn.find(({ lane }) => lane === 'pcap/dmz').counts).toEqual([9, 1]);
    expect(drawn[0].moments).toMatchObject([{ text: 'boot', wall: START, end: START + 1 }]);
    expect(recording.summary().lanes.find(({ id }) => id === 'pcap/dmz')).toMatchObject({
      state: 'gaps',
      gaps: [{ cause: 'capture-restarted', from: START + 6, dropped: 4 }],
    });
  });

  test('counts a snapshot once, but not a chunk that only starts like another', async () => {
    const [first, second, other] = [1, 2, 3].map((port) => tcp({ ports: [9, port] }));
    const chunk = (...frames) => pcap(frames, { start: START + 30 });
    const location = await sealedRun((add) => {
      for (const bytes of [
        chunk(first, second).subarray(0, -3),
        chunk(first, second),
        chunk(first, other),
      ])
        add('pcap/lan', 31, bytes);
    });
    const recording = await load(location);
    expect((await rowsOf(recording, 'tcp.srcport == 9')).map(({ dstPort }) => dstPort)).toEqual([
      1, 1, 2, 3,
    ]);
    expect(recording.summary().notices).toEqual([]);
  });

  test('keeps a character whole across chunks, and flushes a broken one at the end', async () => {
    const location = await sealedRun((add) => {
      for (const bytes of [
        [0xe2, 0x80],
        [0x94, 0xe2],
      ])
        add('terminal/other', 30, Buffer.from(bytes));
    });
    expect(
      (await (await load(location)).screen({ lane: 'terminal/other', wall: START + 30 })).text,
    ).toBe('—\ufffd');
  });

  test('marks all that is past a break, and names a file outside the chain', async () => {
    const location = await sealedRun();
    writeFileSync(join(location, 'chunks/host/console/web/000000.bin'), 'forged text');
    writeFileSync(join(location, 'extra.pcap'), pcap([tcp()]));
    const recording = await load(location);
    expect(laneStates(recording.summary())).toMatchObject({
      'telemetry/access': 'verified',
      'console/web': 'unverified',
      'pcap/dmz': 'unverified',
    });
    expect(recording.summary().notices).toEqual([expect.stringContaining('extra.pcap')]);
    expect(
      (await rowsOf(recording, 'tcp.flags == 2')).map(({ citation }) => citation.verified),
    ).toEqual([true, false]);
    expect(recording.commands().rows.map(({ citation }) => citation.verified)).toEqual([
      true,
      false,
    ]);
  });
});

describe('an open recording', () => {
  test('follows a run to its seal, and answers no more once it is closed', async () => {
    const location = freshPath('live');
    const { writer, add } = writeRun(location);
    await writer.checkpoint();
    const ssh = { filter: 'tcp.port == 22', canaries: false, wall: 0 };
    const totals = [];
    let id = '';
    for await (const event of openRecording(location)) {
      if (event.type !== 'result') continue;
      id = event.result.id;
      totals.push((await ask(id, 'locate', ssh)).total);
      if (event.result.badges.seal === 'complete') break;
      if (totals.length > 1) continue;
      add('pcap/dmz', 31, pcap([tcp({ ports: [9, 22] })], { start: START + 30 }));
      await writer.seal();
    }
    expect([totals[0], totals.at(-1)]).toEqual([1, 2]);
    await expect(ask(id, 'locate', ssh)).rejects.toMatchObject({ code: 'recording-closed' });
  });

  test.skipIf(process.platform !== 'linux')(
    'hands its selection to Wireshark, or says that there is none',
    async () => {
      const programs = freshPath('bin');
      mkdirSync(programs);
      const selection = { filter: 'http', canaries: false };
      for await (const event of openRecording(await sealedRun())) {
        if (event.type !== 'result') continue;
        vi.stubEnv('PATH', programs);
        await expect(openInWireshark(event.result.id, selection)).rejects.toMatchObject({
          code: 'wireshark-missing',
        });
        writeFileSync(
          join(programs, 'wireshark'),
          '#!/bin/sh\n[ "$1" = -r ] && cp "$2" "$0.part" && mv "$0.part" "$0.got"\n',
          { mode: 0o755 },
        );
        vi.stubEnv('PATH', [programs, '/bin', '/usr/bin'].join(delimiter));
        await openInWireshark(event.result.id, selection);
        break;
      }
      await expect.poll(() => existsSync(join(programs, 'wireshark.got'))).toBe(true);
      expect((await load(join(programs, 'wireshark.got'))).summary().packets).toBe(4);
    },
  );
});

describe('findings', () => {
  test('of version 1 still open', async () => {
    expect(await readFindings(shippedPath('core/analysis/replay/fixtures/run-v1'))).toMatchObject([
      { note: 'In the clear.', citation: { seq: 0 } },
    ]);
  });

  test('lie beside the record, and their report escapes text and checks each citation', async () => {
    const location = await sealedRun();
    const recording = await load(location);
    const [{ wall, citation }] = await rowsOf(recording, 'http');
    const finding = { wall, title: '<script>alert(1)</script>', note: '', citation };
    await Promise.all([
      changeFindings(`${location}/`, { put: { ...finding, id: 'a' } }),
      changeFindings(location, {
        put: { ...finding, id: 'b', citation: { ...citation, sha256: 'f'.repeat(64) } },
      }),
    ]);
    expect(readdirSync(location)).toEqual(['chunks', 'manifests']);
    const path = freshPath('report.html');
    await recording.save({ request: { format: 'report' }, path });
    const [, sound, forged] = readFileSync(path, 'utf8').split('<section>');
    expect(sound).toMatch(new RegExp(`pcap/dmz.*<dd>0</dd>.*${citation.sha256}.*<dd>verified`));
    expect(sound).not.toContain('<script');
    expect(forged).toContain('UNVERIFIED');
    expect(await changeFindings(location, { remove: 'a' })).toMatchObject([{ id: 'b' }]);
  });

  test('that cannot be read are never written over', async () => {
    const location = freshPath();
    writeFileSync(findingsPath(location), '{"version": 2}');
    await expect(changeFindings(location, { remove: 'a' })).rejects.toMatchObject({
      code: 'invalid-findings',
    });
    expect(readFileSync(findingsPath(location), 'utf8')).toBe('{"version": 2}');
  });
});
