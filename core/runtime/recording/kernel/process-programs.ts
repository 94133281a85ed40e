/** A process's birth and end. Threads are not reported. */
import { Program } from './bpf.ts';
import { draft, type Kernel, PAYLOAD, send, type TracingProgram } from './events.ts';

/** Its parent is whoever forked it, since a process can have its child adopted by its own parent. */
export function forkProgram(kernel: Kernel): TracingProgram {
  const code = Program.assemble((code) => {
    const [parent, task] = [code.argument(0), code.argument(1)];
    code.require(code.read(task, kernel.offsets['task_struct.group_leader']), '==', task);
    send(code, kernel, draft(code, kernel, 'fork', { task, parent }).event, 0);
  });
  return { tracepoint: 'sched_process_fork', code };
}

/** The payload is its status, as `wait` gives it. */
export function exitProgram(kernel: Kernel): TracingProgram {
  const { offsets: at } = kernel;
  const code = Program.assemble((code) => {
    const task = code.argument(0);
    const threads = code.read(
      code.read(task, at['task_struct.signal']),
      at['signal_struct.live'],
      4,
    );
    code.require(threads, '==', 0);
    const { event } = draft(code, kernel, 'exit');
    code.store(event, PAYLOAD, code.read(task, at['task_struct.exit_code'], 4), 4);
    send(code, kernel, event, 4);
  });
  return { tracepoint: 'sched_process_exit', code };
}

/** As a shell gives it: 128 plus the signal's number when it was killed. */
export function readStatus(payload: Buffer): number {
  const [signal = 0, code = 0] = payload;
  return signal & 0x7f ? 128 + (signal & 0x7f) : code;
}
