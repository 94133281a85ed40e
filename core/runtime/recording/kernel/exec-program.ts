import { ARGV_BYTES, type WitnessedExec } from '../exec-log.ts';
import { Program } from './bpf.ts';
import { draft, type Kernel, PAYLOAD, send, type TracingProgram } from './events.ts';

const BOUNDS = ['start_code', 'end_code', 'start_data', 'end_data'] as const;
const ARGUMENTS = 4 * BOUNDS.length;

export function readExec(payload: Buffer): Pick<WitnessedExec, 'layout' | 'cmdline'> {
  const size = (at: number): number =>
    (payload.readUInt32LE(at + 4) - payload.readUInt32LE(at)) >>> 0;
  return {
    layout: payload.length < ARGUMENTS ? undefined : `${size(0)}+${size(8)}`,
    cmdline: payload.subarray(ARGUMENTS),
  };
}

/**
 * Runs in the process itself as its `execve` succeeds, before the new program can change or end.
 * The payload is the low half of each of `BOUNDS`, and then its arguments, each ended by a zero
 * byte, and one byte too long if they were cut.
 */
export function execProgram(kernel: Kernel): TracingProgram {
  const { offsets: at } = kernel;
  const code = Program.assemble((code) => {
    const { event } = draft(code, kernel, 'exec');
    const memory = code.read(code.call('get_current_task'), at['task_struct.mm']);
    for (const [index, bound] of BOUNDS.entries()) {
      code.store(event, PAYLOAD + 4 * index, code.read(memory, at[`mm_struct.${bound}`]), 4);
    }
    const argv = code.compute(event, '+', PAYLOAD + ARGUMENTS);
    const start = code.read(memory, at['mm_struct.arg_start']);
    const end = code.read(memory, at['mm_struct.arg_end']);
    const size = code.atMost(code.compute(end, '-', start), ARGV_BYTES + 1);
    code.when(code.call('probe_read_user', argv, size, start), '!=', 0, () => code.set(size, 0));
    send(code, kernel, event, code.compute(size, '+', ARGUMENTS));
  });
  return { tracepoint: 'sched_process_exec', code };
}
