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
}

/** `unheard` says that it has run, and will not be heard of now. False unless it was awaited. */
export type OnCanary = (nonce: string, outcome?: 'unheard') => boolean;

const CANARY_PROGRAM = '/applets/true';

export function bpfSource(log: ExecLog, onCanary: OnCanary): VmExecSource {
  const session = new KernelSession('machine', 1, {
    onEvent({ pid, ppid, uid, comm, payload }, { wall }) {
      const exec = readExec(payload);
      const [program, nonce = ''] = String(exec.cmdline).split('\0');
      if (uid === 0 && program === CANARY_PROGRAM && onCanary(nonce)) return;
      log.add({ ts_ms: Math.round(wall * 1000), pid, ppid, uid, comm, ...exec });
    },
    onLoss: (_, count) => log.lose('exec-ring-overflow', count),
    onSkip: () => log.lose('exec-subscriber-loss'),
  });
  return {
    name: 'ebpf',
    command: ['witness', ...session.scriptArguments].join(' '),
    start: (send) => session.start(send),
    hear: (line) => session.hear(line),
    runCanary(nonce) {
      void session.ask(`run ${CANARY_PROGRAM} ${nonce}`).then(() => onCanary(nonce, 'unheard'));
    },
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
  };
}
