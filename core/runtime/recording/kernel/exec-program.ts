import { ARGV_BYTES } from '../exec-log.ts';
import { Program } from './bpf.ts';
import { type Kernel, report } from './events.ts';

/**
 * Runs in the process itself as its `execve` succeeds, before the new program can change or end.
 * The payload is its arguments, each ended by a zero byte, and one byte too long if they were cut.
 */
export function execProgram(kernel: Kernel): { tracepoint: string; code: Buffer } {
  const { offsets: at } = kernel;
  const code = Program.assemble((code) =>
    report(code, kernel, 'exec', (task, payload) => {
      const memory = code.read(task, at['task_struct.mm']);
      const start = code.read(memory, at['mm_struct.arg_start']);
      const end = code.read(memory, at['mm_struct.arg_end']);
      const size = code.atMost(code.compute(end, '-', start), ARGV_BYTES + 1);
      code.when(code.call('probe_read_user', payload, size, start), '!=', 0, () =>
        code.set(size, 0),
      );
      return size;
    }),
  );
  return { tracepoint: 'sched_process_exec', code };
}
