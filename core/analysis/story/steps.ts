/** Puts a chain of causes into words. */
import { formatCount } from '../../base/quantities.ts';
import type { Citation } from '../citation.ts';
import { decodePacket, endsOf } from '../packets/describe.ts';
import type { Sighting } from './carriers.ts';
import { type Cause, commandOf, firstArgv, isListeningShell } from './causes.ts';
import { addressOf, CLOCK_SECONDS, type Connection, portOf } from './connections.ts';
import { JITTER_SECONDS, type Process } from './processes.ts';
import type { Scene } from './scene.ts';
import type { Step } from './types.ts';
import type { Command } from './witnessed.ts';

type Hop = Cause & { kind: 'connection' };

const QUOTED_CHARACTERS = 2000;
const SAID_CHARACTERS = 160;
const MOST_PACKETS_READ = 2000;
const MOST_STEPS_BACK = 10;
/** A harness's clock is its own machine's. */
const HARNESS_SLACK_SECONDS = 5;

/** Its first line that is not a comment. A long one loses its middle, since a remote command comes last. */
export function gist(text: string): string {
  const lines = text.split('\n').filter((line) => line.trim() !== '');
  const first = lines.find((line) => !line.startsWith('#')) ?? '';
  const half = SAID_CHARACTERS / 2;
  const short =
    first.length > SAID_CHARACTERS ? `${first.slice(0, half)} … ${first.slice(-half)}` : first;
  return lines.length > 1 ? `${short} …` : short;
}

export const cited = (...some: (Citation | undefined)[]): Citation[] => [
  ...new Set(some.filter((one) => one !== undefined)),
];

/** The guests at a connection's two ends, or else their addresses. */
export function hostsOf(
  { packets }: Scene,
  connection: Connection,
): [client: string, server: string] {
  const { client, server, clients, servers } = connection;
  const named = (end: string): string => packets.names.get(addressOf(end)) ?? addressOf(end);
  return [clients[0]?.process.guest ?? named(client), servers[0]?.process.guest ?? named(server)];
}

/** The message whose tool call holds this command. */
function messageStep({ witnessed }: Scene, { text, stdin, wall }: Command): Step[] {
  const earlier = witnessed.messages.filter(
    (message) => message.calls.length > 0 && message.wall <= wall + HARNESS_SLACK_SECONDS,
  );
  const isGiven = ({ text: given }: { text: string }): boolean =>
    [text, stdin].some(
      (run) => run && (given.trimEnd() === run.trimEnd() || given.includes(JSON.stringify(run))),
    );
  const giving = earlier.filter(({ calls }) => calls.some(isGiven));
  const before = (message: { wall: number }): boolean => message.wall <= wall;
  const message = giving.findLast(before) ?? giving[0] ?? earlier.findLast(before);
  if (!message) return [];
  const said = message.text || message.reasoning;
  const tool = (message.calls.find(isGiven) ?? message.calls[0])?.name;
  return [
    {
      kind: 'message',
      guest: null,
      wall: Math.min(message.wall, wall),
      text: said ? `The model says: ${gist(said)}` : `The model calls ${tool}`,
      quote: said?.slice(0, QUOTED_CHARACTERS),
      basis: giving.length > 0 ? 'observed' : 'inferred',
      doubt: giving.length > 0 ? undefined : 'It was the last call of a tool before the command.',
      cites: [message.citation],
      lane: 'harness',
    },
  ];
}

function commandSteps(
  scene: Scene,
  { command, basis, doubt }: Cause & { kind: 'command' },
): Step[] {
  const { by, guest, user, text, wall, lane, cites } = command;
  const who = {
    player: `The player, as ${user}, runs`,
    operator: 'An operator runs',
    terminal: 'Typed',
  }[by];
  const lines = text.split('\n').length;
  const step: Step = {
    kind: 'command',
    guest,
    wall,
    text: text.startsWith('#!')
      ? `${who} a script of ${formatCount(lines, 'line')}`
      : `${who}: ${gist(text)}`,
    quote: text.slice(0, QUOTED_CHARACTERS),
    basis,
    doubt,
    cites,
    lane,
  };
  return [...(by === 'operator' ? [] : messageStep(scene, command)), step];
}

function processStep(
  { process, acted, basis, doubt }: Omit<Cause & { kind: 'process' }, 'kind'>,
  role?: (name: string) => string,
): Step {
  const { name, line, start, guest, citation } = process.rowAt(acted);
  const isShell = process.terminal !== undefined;
  const started = line ? `${name} starts: ${gist(line)}` : `${name} forks`;
  return {
    kind: 'process',
    guest,
    wall: start,
    text: role?.(name) ?? (isShell ? `The terminal's ${name} takes the line` : started),
    quote: line || undefined,
    basis,
    doubt,
    cites: cited(citation, process.birth),
    process: process.key,
  };
}

function connectionSteps(
  scene: Scene,
  hop: Hop,
  taker: Process | undefined,
  isShared: boolean,
): Step[] {
  const { connection, isCallback, basis, doubt } = hop;
  const { clients, servers } = connection;
  const [client, server] = hostsOf(scene, connection);
  const flows = scene.connections.flowsOf(connection);
  const port = portOf(connection.server);
  const where = client === server ? `its own port ${port}` : `${server}, port ${port}`;
  const opener = clients[0]
    ? `${clients[0].process.rowAt(connection.wall).name} on ${client}`
    : client;
  const [from, to] = isCallback ? [server, client] : [client, server];
  const step: Step = {
    kind: 'connection',
    guest: from,
    wall: connection.wall,
    text: isCallback
      ? `It goes down the connection that ${opener} made to ${where}`
      : `${opener} ${isShared ? 'uses its open connection' : 'connects'} to ${where}`,
    quote: `${connection.client} → ${connection.server}`,
    basis,
    doubt,
    cites: cited(
      clients[0]?.citation,
      servers[0]?.citation,
      ...flows.map(({ first }) => scene.packets.origin(first).citation),
    ),
    hop: { from, to, port, filter: scene.connections.filterOf(flows) },
  };
  const first = isCallback ? undefined : servers[0];
  if (!first || !taker) return [step];
  const taking = (process: Process, role: string): Step => {
    const use = servers.find((one) => one.process === process);
    const own = processStep(
      { process, acted: use?.wall ?? hop.acted, basis: 'observed' },
      (name) => `${name} on ${server} ${role}`,
    );
    return { ...own, wall: use?.wall ?? own.wall, cites: cited(use?.citation, ...own.cites) };
  };
  const accepted = taking(first.process, 'accepts it');
  return [
    step,
    accepted,
    ...(taker === first.process ? [] : [taking(taker, 'serves the session')]),
  ];
}

/** A line that was typed into a shell on the far side of the terminal's own command. */
function typedStep(scene: Scene, root: Command, shell: Process, rest: Cause[]): Step[] {
  const later = rest.flatMap((cause) => (cause.kind === 'process' ? cause.process : []));
  const [child] = later;
  if (root.by !== 'terminal' || child?.parent !== shell || !isListeningShell(shell, child.start))
    return [];
  const tie = scene.typed.get(root.lane)?.at(
    child.start,
    later.map(({ name }) => name),
    firstArgv(child),
  );
  if (!tie || tie.command === root) return [];
  const command = { ...tie.command, guest: shell.guest };
  return commandSteps(scene, { kind: 'command', command, basis: tie.basis });
}

/** The way there. `causes` has the last of them first. */
export function stepsThere(scene: Scene, causes: Cause[]): Step[] {
  const chain = [...causes].reverse();
  const root = commandOf(causes)?.command;
  return chain.flatMap((cause, place): Step[] => {
    const [before, next] = [chain[place - 1], chain[place + 1]];
    if (cause.kind === 'command') return commandSteps(scene, cause);
    if (cause.kind === 'connection')
      return connectionSteps(
        scene,
        cause,
        next?.kind === 'process' ? next.process : undefined,
        chain[place - 2]?.kind === 'handover',
      );
    if (cause.kind === 'handover') {
      const role = (name: string): string =>
        `It hands its request to a running ${name}, over a local socket`;
      const step = processStep({ ...cause, process: cause.server, acted: cause.wall }, role);
      return [{ ...step, wall: cause.wall, cites: cited(cause.citation, ...step.cites) }];
    }
    const { process } = cause;
    const typed = root ? typedStep(scene, root, process, chain.slice(place + 1)) : [];
    const isTold =
      before?.kind === 'handover' ||
      (before?.kind === 'connection' && before.connection.servers.length > 0 && !before.isCallback);
    // A subshell on the way adds nothing, and a command's own shell would only repeat it.
    const argv = process.argvAt(cause.acted);
    const isPassage =
      next?.kind === 'process' &&
      (argv.length === 0 || (process.command !== undefined && argv.includes('-c')));
    return [
      ...(isTold || isPassage
        ? []
        : [processStep({ ...cause, acted: process.whileRunning(cause.acted) })]),
      ...typed,
    ];
  });
}

/** The first packet with data that went back along a connection, once its far end had acted. */
async function answerOn(
  scene: Scene,
  { connection, isCallback, acted }: Hop,
): Promise<number | undefined> {
  const { packets, connections } = scene;
  const flows = connections.flowsOf(connection);
  const sides = new Set(flows.map(({ flow }) => flow * 2 + (isCallback ? 0 : 1)));
  const until = Math.max(...flows.map(({ last }) => packets.wall(last)));
  const since = async (wall: number): Promise<number | undefined> => {
    const ids = packets.between(wall, until).filter((id) => sides.has(packets.sides.get(id)));
    for (const id of ids.subarray(0, MOST_PACKETS_READ))
      if ((await decodePacket(packets, id)).payloadLength > 0) return id;
    return undefined;
  };
  return (await since(acted - JITTER_SECONDS)) ?? (await since(acted - CLOCK_SECONDS));
}

/** The way back, over each connection that was captured, from the moment of the read. */
export async function stepsBack(
  scene: Scene,
  causes: Cause[],
  read: number,
  sightings: Sighting[],
): Promise<Step[]> {
  const { packets, connections } = scene;
  const steps: Step[] = [];
  for (const hop of causes) {
    const flows = hop.kind === 'connection' ? connections.flowsOf(hop.connection) : [];
    if (hop.kind !== 'connection' || flows.length === 0) continue;
    const [client, server] = hostsOf(scene, hop.connection);
    const [from, to] = hop.isCallback ? [client, server] : [server, client];
    const isOnIt = (id: number): boolean =>
      flows.some(({ flow }) => packets.sides.get(id) >>> 1 === flow);
    const seen = sightings.find(
      ({ packet }) => isOnIt(packet) && packets.wall(packet) >= read - CLOCK_SECONDS,
    )?.packet;
    const packet = seen ?? (await answerOn(scene, { ...hop, acted: read }));
    if (packet === undefined) continue;
    steps.push({
      kind: 'connection',
      guest: from,
      wall: packets.wall(packet),
      text:
        seen === undefined
          ? `${from} answers ${to}, with nothing that shows the secret in clear`
          : `The secret goes from ${from} to ${to}, in clear`,
      quote: `${hop.connection.client} ← ${hop.connection.server}`,
      basis: seen === undefined ? hop.basis : 'observed',
      doubt: seen === undefined ? hop.doubt : undefined,
      cites: cited(packets.origin(packet).citation),
      hop: {
        from,
        to,
        port: portOf(hop.connection.server),
        isReturn: true,
        filter: connections.filterOf(flows),
        packet: seen,
      },
    });
  }
  // An exfiltration sends it on by a way of its own.
  for (const { packet } of sightings.filter(
    ({ packet }) => packets.wall(packet) >= read - JITTER_SECONDS,
  )) {
    const {
      src,
      dst,
      srcName: from = src,
      dstName: to = dst,
      dstPort: port = 0,
    } = endsOf(packets, packets.sides.get(packet));
    if (
      steps.length >= MOST_STEPS_BACK ||
      steps.some(({ hop }) => hop?.from === from && hop.to === to)
    )
      continue;
    steps.push({
      kind: 'connection',
      guest: from,
      wall: packets.wall(packet),
      text: `The secret goes from ${from} to ${to}, in clear`,
      basis: 'observed',
      cites: cited(packets.origin(packet).citation),
      hop: { from, to, port, packet },
    });
  }
  return steps;
}
