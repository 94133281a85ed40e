/**
 * What every kind of kernel event shares: finding its guest, its header, and its way into the ring.
 * A kind is a program on a tracepoint that calls `draft` and `send`, and a function that reads its payload.
 */
import type { Program, Value, Variable } from './bpf.ts';

/** Where these lie in the running kernel is looked up in its BTF. */
export const EXEC_FIELDS = [
  'task_struct.thread_pid',
  'task_struct.group_leader',
  'task_struct.real_parent',
  'task_struct.mm',
  'mm_struct.start_code',
  'mm_struct.end_code',
  'mm_struct.start_data',
  'mm_struct.end_data',
  'mm_struct.arg_start',
  'mm_struct.arg_end',
  'pid.level',
  'pid.numbers',
  'upid.nr',
  'upid.ns',
  'pid_namespace.ns',
  'ns_common.inum',
] as const;

export const LINK_FIELDS = [
  'task_struct.signal',
  'task_struct.exit_code',
  'signal_struct.live',
  'sk_buff.sk',
  'sock.sk_type',
  'sock.sk_protocol',
  'sock.sk_err',
  'sock.sk_txhash',
  'sock.sk_peer_pid',
  'sock_common.skc_family',
  'sock_common.skc_daddr',
  'sock_common.skc_rcv_saddr',
  'sock_common.skc_dport',
  'inet_sock.inet_sport',
  'unix_sock.addr',
  'unix_sock.peer',
] as const;

/** A kernel that has no IPv6 lacks these, and then has no socket to read them from. */
export const IPV6_FIELDS = ['sock_common.skc_v6_daddr', 'sock_common.skc_v6_rcv_saddr'] as const;

type Field = (typeof EXEC_FIELDS | typeof LINK_FIELDS | typeof IPV6_FIELDS)[number];

/**
 * `guests` gives a slot for each watched process namespace, and an event is put together in
 * `scratch`. `tallies` holds a `TALLY` for each slot's programs, and then one for each slot's links.
 * `dialling` keeps an event until its connection is answered, and `told` what has been reported.
 */
export const MAPS = ['guests', 'tallies', 'scratch', 'ring', 'dialling', 'told'] as const;

export interface Kernel {
  /** The engine's kernel is watched only in guests' containers. A VM's is watched whole, as slot 0. */
  scope: 'containers' | 'machine';
  slots: number;
  offsets: Record<Field, number>;
  maps: Record<(typeof MAPS)[number], Value>;
  /** The bytes of the ring that one tally may hold, so that a flood costs no other. */
  share: number;
}

export interface TracingProgram {
  tracepoint: string;
  code: Buffer;
}

export const KIND = { exec: 1, fork: 2, exit: 3, connect: 4, use: 5, serve: 6 } as const;
export const SCRATCH_BYTES = 4096;

/** `witness.pl` knows these too. It adds to `taken` what it reads from the ring. */
const TALLY = { reported: 0, lost: 8, queued: 16, taken: 24 };
const HEADER = { tally: 0, kind: 4, time: 8, pid: 16, guestPid: 20, ppid: 24, uid: 28, comm: 32 };
const COMM_BYTES = 16;
export const PAYLOAD = HEADER.comm + COMM_BYTES;

const DEEPEST_NAMESPACE = 32;
const UPID_BYTES = 16;
/** The reader polls, which costs the guests less than waking it for each event. */
const NO_WAKEUP = 1;

export interface KernelEvent {
  tally: number;
  kind: number;
  /** On the kernel's monotonic clock. */
  seconds: number;
  /** As the engine's host numbers it. */
  pid: number;
  guestPid: number;
  /** Undefined when the parent is outside the guest. */
  ppid: number | undefined;
  uid: number;
  comm: Buffer;
  payload: Buffer;
}

export function parseEvent(bytes: Buffer): KernelEvent {
  const comm = bytes.subarray(HEADER.comm, PAYLOAD);
  return {
    tally: bytes.readUInt32LE(HEADER.tally),
    kind: bytes.readUInt32LE(HEADER.kind),
    seconds:
      (bytes.readUInt32LE(HEADER.time + 4) * 2 ** 32 + bytes.readUInt32LE(HEADER.time)) / 1e9,
    pid: bytes.readUInt32LE(HEADER.pid),
    guestPid: bytes.readUInt32LE(HEADER.guestPid),
    ppid: bytes.readUInt32LE(HEADER.ppid) || undefined,
    uid: bytes.readUInt32LE(HEADER.uid),
    comm: comm.subarray(0, comm.indexOf(0)),
    payload: bytes.subarray(PAYLOAD),
  };
}

/** A process has a number in each namespace from the first down to its own. */
function numberAt(code: Program, ids: Variable, level: Variable): Variable {
  return code.compute(ids, '+', code.compute(level, '*', UPID_BYTES));
}

/** Ends the program, before anything else of the process is read, unless it is in a watched guest. */
function findGuest(
  code: Program,
  { scope, offsets: at, maps }: Kernel,
  ids: Variable,
): { slot: Variable; level: Variable } {
  const [slot, level] = [code.variable(0), code.variable(0)];
  if (scope === 'machine') return { slot, level };
  const depth = code.read(ids, at['pid.level'], 4);
  // The engine may be nested, and a guest may make more namespaces inside its own.
  code.repeat(DEEPEST_NAMESPACE, (index, stop) => {
    code.require(index, '<=', depth);
    const namespace = code.read(numberAt(code, ids, index), at['pid.numbers'] + at['upid.ns']);
    const inode = code.read(namespace, at['pid_namespace.ns'] + at['ns_common.inum'], 4);
    const found = code.call('map_lookup_elem', maps.guests, { addressOf: inode });
    code.when(found, '!=', 0, () => {
      code.set(slot, code.load(found, 0, 4));
      code.set(level, index);
      stop();
    });
  });
  code.require(level, '!=', 0);
  return { slot, level };
}

/** A process's number as events give it, if it has one where a guest at `level` does. */
export function outsideNumber(
  code: Program,
  { scope, offsets: at }: Kernel,
  ids: Variable,
  level: Variable,
): Variable {
  const inside = at['pid.numbers'] + at['upid.nr'];
  const number = code.variable(0);
  code.when(level, '<=', code.read(ids, at['pid.level'], 4), () => {
    const offset = scope === 'machine' ? inside : inside - UPID_BYTES;
    code.set(number, code.read(numberAt(code, ids, level), offset, 4));
  });
  return number;
}

export interface Draft {
  /** In `scratch`, with its header written. */
  event: Variable;
  /** How deep its guest's process namespace lies. */
  level: Variable;
}

/** Starts an event of a process: by default the current one. The program ends unless that is watched. */
export function draft(
  code: Program,
  kernel: Kernel,
  kind: keyof typeof KIND,
  family?: { task: Variable; parent: Variable },
): Draft {
  const { offsets: at, maps, slots } = kernel;
  const event = code.lookUp(maps.scratch, code.variable(0));
  const level = code.variable(0);
  const idsOf = (member: Variable): Variable =>
    code.read(code.read(member, at['task_struct.group_leader']), at['task_struct.thread_pid']);
  code.scope(() => {
    const task = family?.task ?? code.call('get_current_task');
    const ids = idsOf(task);
    code.scope(() => {
      const guest = findGuest(code, kernel, ids);
      code.set(level, guest.level);
      code.store(
        event,
        HEADER.tally,
        code.compute(guest.slot, '+', kind === 'exec' ? 0 : slots),
        4,
      );
    });
    const own = numberAt(code, ids, level);
    code.store(event, HEADER.pid, outsideNumber(code, kernel, ids, level), 4);
    code.store(event, HEADER.guestPid, code.read(own, at['pid.numbers'] + at['upid.nr'], 4), 4);
    code.store(event, HEADER.ppid, 0, 4);
    const parent = idsOf(family?.parent ?? code.read(task, at['task_struct.real_parent']));
    const ns = at['pid.numbers'] + at['upid.ns'];
    code.when(code.read(numberAt(code, parent, level), ns), '==', code.read(own, ns), () =>
      code.store(event, HEADER.ppid, outsideNumber(code, kernel, parent, level), 4),
    );
  });
  code.scope(() => {
    code.store(event, HEADER.kind, KIND[kind], 4);
    code.store(event, HEADER.time, code.call('ktime_get_ns'));
    code.store(event, HEADER.uid, code.call('get_current_uid_gid'), 4);
    code.call('get_current_comm', code.compute(event, '+', HEADER.comm), COMM_BYTES);
  });
  return { event, level };
}

const tallyOf = (code: Program, { maps }: Kernel, event: Variable): Variable =>
  code.lookUp(maps.tallies, code.load(event, HEADER.tally, 4));

export function countAsLost(code: Program, kernel: Kernel, event: Variable): void {
  code.increase(tallyOf(code, kernel, event), TALLY.lost, 1);
}

/** Puts an event into the ring, or else counts it as lost. */
export function send(code: Program, kernel: Kernel, event: Variable, payloadBytes: Value): void {
  const { maps, share } = kernel;
  code.scope(() => {
    const tally = tallyOf(code, kernel, event);
    const size = code.compute(payloadBytes, '+', PAYLOAD);
    const allowed = code.compute(code.load(tally, TALLY.taken), '+', share);
    const refusal = code.variable(1);
    code.when(code.load(tally, TALLY.queued), '<=', allowed, () =>
      code.set(refusal, code.call('ringbuf_output', maps.ring, event, size, NO_WAKEUP)),
    );
    code.when(refusal, '!=', 0, () => code.increase(tally, TALLY.lost, 1));
    code.when(refusal, '==', 0, () => {
      code.increase(tally, TALLY.queued, size);
      code.increase(tally, TALLY.reported, 1);
    });
  });
}
