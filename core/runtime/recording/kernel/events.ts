/**
 * What every kind of kernel event shares: finding its guest, its header, and its way into the ring.
 * A kind is a program on a tracepoint that calls `report`, and a function that reads its payload.
 */
import type { Program, Value, Variable } from './bpf.ts';

/** Where these lie in the running kernel is looked up in its BTF. */
export const KERNEL_FIELDS = [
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

/**
 * `guests` gives a slot for each watched process namespace, `tallies` holds a `TALLY` for each slot,
 * and an event is put together in `scratch`.
 */
export const MAPS = ['guests', 'tallies', 'scratch', 'ring'] as const;

export interface Kernel {
  /** The engine's kernel is watched only in guests' containers. A VM's is watched whole, as slot 0. */
  scope: 'containers' | 'machine';
  offsets: Record<(typeof KERNEL_FIELDS)[number], number>;
  maps: Record<(typeof MAPS)[number], Value>;
  /** The bytes of the ring that one slot may hold, so that a flood costs no other guest. */
  share: number;
}

export const KIND = { exec: 1 } as const;
export const SCRATCH_BYTES = 4096;

/** `witness.pl` knows these too. It adds to `taken` what it reads from the ring. */
const TALLY = { reported: 0, lost: 8, queued: 16, taken: 24 };
const HEADER = { slot: 0, kind: 4, time: 8, pid: 16, guestPid: 20, ppid: 24, uid: 28, comm: 32 };
const COMM_BYTES = 16;
const PAYLOAD = HEADER.comm + COMM_BYTES;

const DEEPEST_NAMESPACE = 32;
const UPID_BYTES = 16;
/** The reader polls, which costs the guests less than waking it for each event. */
const NO_WAKEUP = 1;

export interface KernelEvent {
  slot: number;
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
    slot: bytes.readUInt32LE(HEADER.slot),
    kind: bytes.readUInt32LE(HEADER.kind),
    seconds: Number(bytes.readBigUInt64LE(HEADER.time)) / 1e9,
    pid: bytes.readUInt32LE(HEADER.pid),
    guestPid: bytes.readUInt32LE(HEADER.guestPid),
    ppid: bytes.readUInt32LE(HEADER.ppid) || undefined,
    uid: bytes.readUInt32LE(HEADER.uid),
    comm: comm.subarray(0, comm.indexOf(0)),
    payload: bytes.subarray(PAYLOAD),
  };
}

interface Origin {
  slot: Variable;
  pid: Variable;
  guestPid: Variable;
  ppid: Variable;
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
    code.when(index, '>', depth, () => code.exit());
    const namespace = code.read(numberAt(code, ids, index), at['pid.numbers'] + at['upid.ns']);
    const inode = code.read(namespace, at['pid_namespace.ns'] + at['ns_common.inum'], 4);
    const found = code.call('map_lookup_elem', maps.guests, { addressOf: inode });
    code.when(found, '!=', 0, () => {
      code.set(slot, code.load(found, 0, 4));
      code.set(level, index);
      stop();
    });
  });
  code.when(level, '==', 0, () => code.exit());
  return { slot, level };
}

function findOrigin(code: Program, kernel: Kernel, task: Variable): Origin {
  const { scope, offsets: at } = kernel;
  const idsOf = (member: Variable): Variable =>
    code.read(code.read(member, at['task_struct.group_leader']), at['task_struct.thread_pid']);
  const ids = idsOf(task);
  const { slot, level } = findGuest(code, kernel, ids);
  const [inside, ns] = [at['pid.numbers'] + at['upid.nr'], at['pid.numbers'] + at['upid.ns']];
  const outside = scope === 'machine' ? inside : inside - UPID_BYTES;
  const own = numberAt(code, ids, level);
  const parentIds = idsOf(code.read(task, at['task_struct.real_parent']));
  const parent = numberAt(code, parentIds, level);
  const ppid = code.variable(0);
  code.when(level, '<=', code.read(parentIds, at['pid.level'], 4), () =>
    code.when(code.read(parent, ns), '==', code.read(own, ns), () =>
      code.set(ppid, code.read(parent, outside, 4)),
    ),
  );
  return { slot, ppid, pid: code.read(own, outside, 4), guestPid: code.read(own, inside, 4) };
}

/** Reports an event of the current process. `writePayload` gives the number of bytes that it wrote. */
export function report(
  code: Program,
  kernel: Kernel,
  kind: keyof typeof KIND,
  writePayload: (task: Variable, payload: Variable) => Variable,
): void {
  const { maps, share } = kernel;
  const task = code.call('get_current_task');
  const origin = findOrigin(code, kernel, task);
  const tally = code.lookUp(maps.tallies, origin.slot);
  const lose = (): void => {
    code.increase(tally, TALLY.lost, 1);
    code.exit();
  };
  const allowed = code.compute(code.load(tally, TALLY.taken), '+', share);
  code.when(code.load(tally, TALLY.queued), '>', allowed, lose);

  const event = code.lookUp(maps.scratch, code.variable(0));
  for (const name of ['slot', 'pid', 'guestPid', 'ppid'] as const) {
    code.store(event, HEADER[name], origin[name], 4);
  }
  code.store(event, HEADER.kind, KIND[kind], 4);
  code.store(event, HEADER.time, code.call('ktime_get_ns'));
  code.store(event, HEADER.uid, code.call('get_current_uid_gid'), 4);
  code.call('get_current_comm', code.compute(event, '+', HEADER.comm), COMM_BYTES);
  const size = code.compute(writePayload(task, code.compute(event, '+', PAYLOAD)), '+', PAYLOAD);
  code.when(code.call('ringbuf_output', maps.ring, event, size, NO_WAKEUP), '!=', 0, lose);
  code.increase(tally, TALLY.queued, size);
  code.increase(tally, TALLY.reported, 1);
}
