import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { type Duplex, duplexPair, Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import * as fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { damagedBytes, expectCoded } from '../../base/testing/damage.ts';
import { Session, Wire } from './session.ts';

/** Joins two sessions by a line that breaks once it has carried that much, wherever that falls. */
function join(sessions: Session[], allowance = Infinity): Promise<unknown> {
  const [one, other] = [duplexPair(), duplexPair()];
  const cut = () => {
    for (const end of [...one, ...other]) end.destroy();
  };
  for (const [from, to] of [
    [one[1], other[1]],
    [other[1], one[1]],
  ]) {
    from.on('data', (bytes) => {
      if (allowance > 0) to.write(bytes.subarray(0, allowance));
      allowance -= bytes.length;
      if (allowance <= 0) setImmediate(cut);
    });
  }
  const wires = [one[0], other[0]].map((end, side) => new Wire(end, () => sessions[side]));
  for (const [side, wire] of wires.entries()) wire.note({ received: sessions[side].received });
  return Promise.all(wires.map(({ ended }) => ended));
}

/** A client, and an owner that sends back all that it is sent. */
const echoing = () => [new Session(), new Session((channel) => channel.pipe(channel))];

test('each channel carries all that was written, once and in order, however often the line is cut', async () => {
  const writes = fc.array(fc.uint8Array({ minLength: 1, maxLength: 90 }), { maxLength: 4 });
  const cuts = fc.array(fc.integer({ min: 1, max: 300 }), { maxLength: 8 });
  const property = fc.asyncProperty(
    fc.array(writes, { maxLength: 3 }),
    cuts,
    async (sent, allowances) => {
      const sessions = echoing();
      const echoes = sent.map((pieces) =>
        buffer(Readable.from(pieces).pipe(sessions[0].channels.open({}))),
      );
      for (const allowance of allowances)
        await Promise.race([join(sessions, allowance), Promise.all(echoes)]);
      void join(sessions);
      expect(await Promise.all(echoes)).toEqual(sent.map((pieces) => Buffer.concat(pieces)));
      for (const session of sessions) session.close();
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 100 });
});

test('a channel that is not read holds back its own writer, and no other', async () => {
  const sessions = echoing();
  void join(sessions);
  const [unread, other] = [sessions[0].channels.open({}), sessions[0].channels.open({})];
  const large = randomBytes(2 ** 23);
  unread.end(large);
  await expect.poll(() => unread.readableLength).toBeGreaterThan(2 ** 20);
  expect(String(await buffer(other.end('through')))).toBe('through');
  expect(unread.writableFinished).toBe(false);
  expect((await buffer(unread)).equals(large)).toBe(true);
});

test('a caller that goes away breaks the other end, even after it has ended its input', async () => {
  const opened = Promise.withResolvers<Duplex>();
  const sessions = [new Session(), new Session((channel) => opened.resolve(channel))];
  void join(sessions);
  const near = sessions[0].channels.open({}).end();
  const far = await opened.promise;
  await once(far.resume(), 'end');
  near.destroy();
  expect(await once(far, 'error')).toEqual([new Error('The other side broke off.')]);
});

test('a line that only goes silent is given up', async () => {
  vi.useFakeTimers({ toFake: ['setInterval'] });
  onTestFinished(() => void vi.useRealTimers());
  const [near, far] = duplexPair();
  const greeted = Promise.withResolvers<void>();
  new Wire(near, () => {
    greeted.resolve();
    return new Session();
  });
  new Wire(far, () => undefined).note({ received: 0 });
  await greeted.promise;
  vi.advanceTimersByTime(20_000);
  expect(near.destroyed).toBe(false);
  vi.advanceTimersByTime(5000);
  expect(near.destroyed).toBe(true);
});

test('a side that claims bytes that were never sent is cut off', async () => {
  const [near, far] = duplexPair();
  const wire = new Wire(near, () => new Session());
  new Wire(far, () => undefined).note({ received: 1 });
  await wire.ended;
  expect(near.destroyed).toBe(true);
});

test('a damaged line is followed or cut, and nothing is thrown', async () => {
  const [near, far] = duplexPair();
  const client = new Session();
  const wire = new Wire(near, () => client);
  wire.note({ received: 0 });
  client.resumeOn(wire, 0);
  for (const text of ['one', 'two'])
    await new Promise((done) =>
      client.channels
        .open({ for: 'call' })
        .on('error', () => {})
        .end(text, done),
    );
  const said = far.read();
  expect(String(said)).toContain('two');
  client.close();
  await expectCoded(damagedBytes([said], 3), 300, async (bytes) => {
    const [one, other] = duplexPair();
    const owner = new Session((channel) => channel.on('error', () => {}).resume());
    const { ended } = new Wire(one, () => owner);
    other.write(bytes);
    await new Promise(setImmediate);
    one.destroy();
    await ended;
    owner.close();
  });
});
