import { once } from 'node:events';
import { connect } from 'node:net';
import ssh2 from 'ssh2';
import { expect, onTestFinished, test } from 'vitest';
import { AgentSession } from './agent-session.ts';

const OUTPUT = Buffer.alloc(18 * 2 ** 20);

/** A session with a stand-in for the agent, which answers every command with `answer`. */
async function sessionWith(answer) {
  const hostKeys = [ssh2.utils.generateKeyPairSync('ecdsa', { bits: 256 }).private];
  const server = new ssh2.Server({ hostKeys }, (client) =>
    client
      .on('error', () => {})
      .on('authentication', (attempt) => attempt.accept())
      .on('session', (accept) => accept().on('exec', (start) => answer(start()))),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const session = await AgentSession.open(connect(server.address().port, '127.0.0.1'));
  onTestFinished(() => {
    session.close();
    server.close();
  });
  return session;
}

test('output of any length reaches a reader that keeps pausing', async () => {
  const session = await sessionWith((channel) =>
    channel.write(OUTPUT, () => {
      channel.exit(3);
      channel.end();
    }),
  );
  const child = await session.start('anything');
  let received = 0;
  await child.read((_, bytes) => {
    received += bytes.length;
    return new Promise((resolve) => setImmediate(resolve));
  });
  expect([received, await child.exitStatus(), session.isOpen]).toEqual([OUTPUT.length, 3, true]);
});

test.each(['stdout', 'stderr'])(
  'an agent that sends more %s than it was given room for loses its session',
  async (name) => {
    const session = await sessionWith((channel) => {
      // Packets of an odd size, since ssh2 does stop at a window that is met exactly.
      Object.assign(channel.outgoing, { window: 2 ** 31, packetSize: 30_001 });
      (channel[name] ?? channel).write(OUTPUT);
    });
    await session.start('anything');
    await session.ended;
    expect(session.isOpen).toBe(false);
  },
);
