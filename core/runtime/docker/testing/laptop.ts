/** Stand-ins with the limits of Windows and of WSL2's kernel. */
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import Dockerode from 'dockerode';
import { onTestFinished, vi } from 'vitest';
import { feed } from '../../../base/shell-text.ts';
import { LABEL } from '../engine/labels.ts';

/** A socket that leads to another and, like a named pipe, closes both ways when either end does. */
export async function likeNamedPipe(target: string) {
  const path = join(tmpdir(), `range-studio-pipe-${randomBytes(4).toString('hex')}`);
  const server = createServer({ allowHalfOpen: true }, (near) => {
    const far = connect({ path: target, allowHalfOpen: true });
    for (const [from, to] of [
      [near, far],
      [far, near],
    ] as const) {
      from.on('error', () => to.destroySoon()).pipe(to, { end: false });
      from.on('end', () => {
        from.destroy();
        to.destroySoon();
      });
    }
  });
  await once(server.listen(path), 'listening');
  return { path, close: () => void server.close() };
}

/** Until the test ends, the wiring helper's `nft` refuses every ruleset that matches the pattern. */
export function kernelWithout(pattern: string): void {
  const nft = [
    '#!/bin/sh',
    'refuse() { echo "Error: Could not process rule: Operation not supported" >&2; exit 1; }',
    'rules=$(cat)',
    `! echo "$* $rules" | grep -Eq '${pattern}' || refuse`,
    'echo "$rules" | exec /usr/sbin/nft "$@"',
  ];
  const install = `${feed(nft, 'install /dev/stdin /usr/local/sbin/nft')}; exec /bin/sh`;
  const { createContainer } = Dockerode.prototype;
  const spy = vi.spyOn(Dockerode.prototype, 'createContainer');
  spy.mockImplementation(function (options) {
    const isWiring = ['wiring', 'warden'].includes(options.Labels?.[LABEL.role]);
    const changes = isWiring && { Entrypoint: ['/bin/sh', '-ec', install] };
    return createContainer.call(this, { ...options, ...changes });
  });
  onTestFinished(() => spy.mockRestore());
}
