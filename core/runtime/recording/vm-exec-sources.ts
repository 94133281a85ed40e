/** The two ways to hear of a VM's programs: eBPF, or the process connector of an older kernel. */
import type { ExecLog } from './exec-log.ts';
import { readExec } from './kernel/exec-program.ts';
import { KernelSession } from './kernel/kernel-session.ts';

export interface VmExecSource {
  /** For the record. */
  name: 'ebpf' | 'connector';
  /** For the agent. */
  command: string;
  /** True once it listens, and otherwise why this kernel cannot do it. */
  start(send: (text: string) => void): Promise<true | Error>;
  hear(line: string): void;
  /** Has the guest run a program with this nonce. */
  runCanary(nonce: string): void;
  /** Undefined where only programs can be heard of. */
  links(): { watchFile(path: string): Promise<boolean> } | undefined;
}

/** `unheard` says that it has run, and will not be heard of now. False unless it was awaited. */
export type OnCanary = (nonce: string, outcome?: 'unheard') => boolean;

const CANARY_PROGRAM = '/applets/true';
/** The guest's own files are under the root of its first process. */
const GUEST_INIT = { pid: 1, id: '/' };

export function bpfSource(log: ExecLog, onCanary: OnCanary): VmExecSource {
  /** The witness's children, and their canaries. */
  const own = new Set<number>();
  const session: KernelSession = new KernelSession('machine', 1, {
    onExec(_, { pid, ppid, uid, comm, payload }, { wall }) {
      const exec = readExec(payload);
      const [program, nonce = ''] = String(exec.cmdline).split('\0');
      if (uid === 0 && program === CANARY_PROGRAM && onCanary(nonce)) return;
      log.add({ ts_ms: Math.round(wall * 1000), pid, ppid, uid, comm, ...exec });
    },
    onLink(_, line) {
      if (line.event === 'exit' && own.delete(line.pid)) return;
      if (line.event !== 'fork') return log.links.add(line);
      const { pid, ppid = 0 } = line;
      if (ppid === session.numbers.get('own_pid') || own.has(ppid)) return void own.add(pid);
      // What the agent starts comes from outside, as a container's commands do.
      log.links.add(
        ppid === session.numbers.get('parent_pid') ? { ...line, ppid: undefined } : line,
      );
    },
    onLoss: (_, stream, count) => log.kernelLost(stream, count),
    onSkip(streams) {
      for (const stream of streams) log.kernelLost(stream);
    },
  });
  return {
    name: 'ebpf',
    command: ['witness', ...session.scriptArguments].join(' '),
    start: (send) => session.start(send),
    hear: (line) => session.hear(line),
    runCanary(nonce) {
      void session.ask(`run ${CANARY_PROGRAM} ${nonce}`).then(() => onCanary(nonce, 'unheard'));
    },
    links: () =>
      session.whyNoLinks ? undefined : { watchFile: (path) => session.mark(0, GUEST_INIT, path) },
  };
}

const EXEC_LINE =
  /^exec (\d{1,15}) (\d{1,10}) (\d{1,10}|-) (\d{1,10}|-) ([0-9a-f]+|-) ([0-9a-f]+|-)$/;

const optional = (text?: string): number | undefined => (text === '-' ? undefined : Number(text));

/** It reads a program's arguments after the fact, and so misses those of a short one. */
export function connectorSource(log: ExecLog, onCanary: OnCanary): VmExecSource {
  const started = Promise.withResolvers<true | Error>();
  let send: (text: string) => void = () => {};
  return {
    name: 'connector',
    command: 'connector',
    start(given) {
      send = given;
      return started.promise;
    },
    hear(line) {
      const [, time, pid, ppid, uid, comm = '', argv = ''] = EXEC_LINE.exec(line) ?? [];
      if (time) {
        const ids = { pid: Number(pid), ppid: optional(ppid), uid: optional(uid) };
        const texts = { comm: Buffer.from(comm, 'hex'), cmdline: Buffer.from(argv, 'hex') };
        log.add({ ts_ms: Number(time), ...ids, ...texts });
      } else if (line === 'ready') started.resolve(true);
      else if (line.startsWith('unsupported ')) {
        started.resolve(new Error('the kernel has no process events'));
      } else if (!onCanary(line.replace(/^canary /, ''))) log.lose('exec-subscriber-loss');
    },
    runCanary: (nonce) => send(`${nonce}\n`),
    links: () => undefined,
  };
}
