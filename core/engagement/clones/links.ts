/**
 * A link has no network under it. A listener on the source's loopback hands each connection to a
 * pair of pipes, which we join, from outside, to a client on the target's loopback.
 */

import { setMaxListeners } from 'node:events';
import { PassThrough, type Readable, type Writable } from 'node:stream';
import { messageOf, StudioError } from '../../base/errors.ts';
import { isLocked, tryLock } from '../../base/lock.ts';
import { engagementPath } from '../../base/state-paths.ts';
import { waitUntil } from '../../base/waiting.ts';
import { clonesOf, type Manifest } from '../../format/engagement.ts';
import { lifecycle } from '../../format/journal/entry.ts';
import type { RangeOracle } from '../../runtime/attached-run.ts';
import { MAX_BUDGET_MS } from '../../runtime/channel/channel.ts';
import { BUSYBOX, busyboxScript } from '../../runtime/channel/gate-tools.ts';
import { requireTimeLeft } from '../budget.ts';
import { GUEST } from '../profile-range.ts';
import type { Engagement } from '../store.ts';
import { passOn } from './pass-on.ts';
import { type CloneRunner, cloneOracle } from './runner.ts';
import { requireRunning } from './states.ts';

const MAX_CONNECTIONS = 32;
const LISTEN_TIMEOUT_MS = 20_000;
const WATCH_MS = 500;

export interface Link {
  src: string;
  dst: string;
  dst_ip: string;
  ports: number[];
}

const pipesOf = (port: number): string => `/dev/shm/.range-studio-link-${port}`;

// Not cat: its sendfile holds a pipe's lock while it waits on the socket, which starves the reader.
const COPY = 'dd bs=65536 2>/dev/null';

// dd opens the second pipe itself: the shell would be interrupted when the first direction ends.
const HANDLE = `mkfifo "$1/$$.up" "$1/$$.down"
echo "connection $$" >&2
exec 3<&0
${COPY} <&3 >"$1/$$.up" &
${COPY} if="$1/$$.down"
kill $! 2>/dev/null
rm -f "$1/$$.up" "$1/$$.down"`;

const LISTEN = `rm -rf "$2"; mkdir -m 700 "$2" || exit
nc -ll -p "$1" 127.0.0.1 -e ${BUSYBOX} sh -c "$3" link "$2" &
until grep -q " 0100007F:$(printf %04X "$1") 00000000:0000 0A" /proc/net/tcp; do
  kill -0 $! || exit 1; usleep 10000
done
usleep 50000; kill -0 $! || exit 1
echo listening >&2
wait`;

function linksOf(manifest: Manifest): Link[] {
  return (manifest.links ?? []).flatMap(({ from, to, ports }) =>
    clonesOf(manifest)
      .filter(({ stem }) => stem === from)
      .map(({ name }) => ({ src: name, dst: to, dst_ip: '127.0.0.1', ports })),
  );
}

interface Route {
  source: RangeOracle;
  target: RangeOracle;
  port: number;
  signal: AbortSignal;
}

async function relay({ source, target, port, signal }: Route, connection: string): Promise<void> {
  const done = new AbortController();
  const close = (): void => done.abort();
  signal.addEventListener('abort', close);
  const run = (
    oracle: RangeOracle,
    argv: string[],
    input?: Readable,
    output?: Writable,
  ): Promise<unknown> =>
    oracle
      .stream(
        GUEST,
        argv,
        { input, budgetMs: MAX_BUDGET_MS, signal: done.signal },
        (name, bytes) => (output && name === 'stdout' ? passOn(output, bytes) : undefined),
      )
      .catch(close)
      .finally(() => output?.end());
  const pipe = `${pipesOf(port)}/${connection}`;
  const [up, down] = [new PassThrough(), new PassThrough()];
  // One command for each direction, since a command's exit is the only end of output that we see.
  void run(source, busyboxScript(`${COPY} <"$1"`, `${pipe}.up`), undefined, up);
  void run(target, [BUSYBOX, 'nc', '127.0.0.1', String(port)], up, down);
  await run(source, busyboxScript(`${COPY} >"$1"`, `${pipe}.down`), down);
  close();
  for (const stream of [up, down]) stream.destroy();
  signal.removeEventListener('abort', close);
}

/** Serves one port until the signal fires or the source goes away. Gives the listener's last words. */
async function listen(route: Route, onListening: () => void): Promise<string> {
  const { source, port, signal } = route;
  const waiting: string[] = [];
  let [open, text, lastWords] = [0, '', ''];
  const admit = (): void => {
    for (; open < MAX_CONNECTIONS && waiting.length > 0 && !signal.aborted; open++) {
      void relay(route, String(waiting.shift())).then(() => {
        open -= 1;
        admit();
      });
    }
  };
  const argv = busyboxScript(LISTEN, String(port), pipesOf(port), HANDLE);
  await source.stream(GUEST, argv, { budgetMs: MAX_BUDGET_MS, signal }, (_, bytes) => {
    const lines = (text + bytes).split('\n');
    text = String(lines.pop()).slice(-200);
    for (const line of lines) {
      const connection = /^connection (\d{1,10})$/.exec(line)?.[1];
      if (connection) waiting.push(connection);
      else if (line === 'listening') onListening();
      else lastWords ||= line.slice(0, 200);
    }
    admit();
    return undefined;
  });
  return lastWords || 'its listener ended';
}

async function hold(
  runner: CloneRunner,
  engagement: Engagement,
  links: Link[],
  signal: AbortSignal,
  onOpen: () => void,
): Promise<string> {
  const names = [...new Set(links.flatMap(({ src, dst }) => [src, dst]))];
  const allRunning = (): Promise<unknown> =>
    Promise.all(names.map((name) => requireRunning(engagement, name)));
  const until = Date.now() + (await requireTimeLeft(engagement, 'engagement connect'));
  await allRunning();
  const closing = new AbortController();
  setMaxListeners(0, closing.signal);
  let why: string | undefined;
  let unready = links.flatMap(({ ports }) => ports).length;
  const listeners: Promise<unknown>[] = [];
  try {
    for (const { src, dst, ports } of links) {
      const [source, target] = [
        await cloneOracle(runner, engagement, src),
        await cloneOracle(runner, engagement, dst),
      ];
      for (const port of ports) {
        const ended = listen(
          { source, target, port, signal: closing.signal },
          () => void unready--,
        );
        listeners.push(
          ended.catch(messageOf).then((words) => {
            why ??= `port ${port} on ${src}: ${words}`;
          }),
        );
      }
    }
    await waitUntil(() => unready === 0 || why !== undefined, {
      timeoutMs: LISTEN_TIMEOUT_MS,
      signal,
    });
    if (unready > 0 || why) {
      const hint = 'Check that nothing in that clone listens on the port already.';
      throw new StudioError(
        'link-failed',
        `A link could not be opened: ${why ?? 'no answer in time'}.`,
        hint,
      );
    }
    await engagement.journal.append(lifecycle('connect', { links }));
    onOpen();
    const hasEnded = async (): Promise<boolean> => {
      if (signal.aborted) why = 'interrupted';
      why ??= await allRunning().then(() => undefined, messageOf);
      return why !== undefined;
    };
    await waitUntil(hasEnded, { timeoutMs: until - Date.now(), intervalMs: WATCH_MS });
    return why ?? "the engagement's time ran out";
  } finally {
    closing.abort();
    await Promise.all(listeners);
  }
}

const linksLock = ({ id }: Engagement): string => engagementPath(id, 'connected');

export function isConnected(engagement: Engagement): Promise<boolean> {
  return isLocked(linksLock(engagement));
}

/** Opens every declared link, and keeps them until the signal fires. Gives why they closed. */
export async function connectLinks(
  runner: CloneRunner,
  engagement: Engagement,
  signal: AbortSignal,
  onOpen: (links: Link[]) => void,
): Promise<string> {
  const { id, scope, journal } = engagement;
  const links = linksOf(scope.manifest);
  if (links.length === 0) {
    throw new StudioError(
      'no-links',
      `"${id}" declares no links.`,
      'Add "links" to its manifest and define it again.',
    );
  }
  const unlock = await tryLock(linksLock(engagement));
  if (!unlock)
    throw new StudioError(
      'already-connected',
      `"${id}" is connected already.`,
      'Use the links that are open.',
    );
  try {
    const why = await hold(runner, engagement, links, signal, () => onOpen(links));
    await journal.append(lifecycle('disconnect', { links, why }));
    return why;
  } finally {
    await unlock();
  }
}
