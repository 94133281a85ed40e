import type { ErrorCode } from '../../../base/error-codes.ts';
import { StudioError } from '../../../base/errors.ts';
import type { Machine } from './machine.ts';

export const TAIL_CHARACTERS = 2000;
const PANIC = /Kernel panic - not syncing(: [ -~]{1,200}?)\.?\r?\n/;
const NO_SYSTEM = /No bootable device|No bootable option or device/;

/** Reads what one start of a VM prints, to say why it failed and what to do. */
export class VmDiagnosis {
  /** Why it cannot go on. */
  fault: 'panic' | 'no-system' | undefined;
  readonly #machine: Machine;
  #serial = '';
  #qemu = '';
  /** Kept apart, since the trace that follows it pushes it out of the tail. */
  #panicReason = '';

  constructor(machine: Machine) {
    this.#machine = machine;
  }

  get consoleTail(): string {
    return this.#serial;
  }

  hearQemu(bytes: Buffer): void {
    this.#qemu = (this.#qemu + bytes.toString()).slice(-TAIL_CHARACTERS);
  }

  /** Once it has booted, anyone in it can print these words, so they are no longer a fault. */
  hearConsole(bytes: Buffer, { isBooting }: { isBooting: boolean }): void {
    const recent = this.#serial + bytes.toString();
    this.#serial = recent.slice(-TAIL_CHARACTERS);
    const panic = PANIC.exec(recent)?.[1];
    this.#panicReason = panic ?? this.#panicReason;
    if (!isBooting) return;
    // A kernel that panics early has no driver yet with which to tell QEMU.
    if (panic) this.fault = 'panic';
    if (NO_SYSTEM.test(recent)) this.fault = 'no-system';
  }

  /** The failure of a VM that has stopped, or can get no further. */
  stopped(): StudioError {
    if (this.fault === 'panic') {
      return this.failure('guest-panicked', `had a kernel panic${this.#panicReason}`);
    }
    if (this.fault) return this.failure('guest-not-bootable', 'found no system on its disk');
    const complaint = this.#qemu.trim().split('\n').at(-1);
    return complaint && !this.#serial
      ? this.failure('guest-start-failed', `could not start: ${complaint}`)
      : this.failure('guest-exited', 'stopped while it was booting');
  }

  failure(code: ErrorCode, what: string): StudioError {
    const { plan, image, hardware } = this.#machine;
    const needsCloudInit = !image.source && !hardware.opaque;
    const hints: Record<string, string> = {
      'readiness-timeout': needsCloudInit
        ? 'Read its console. An imported image needs cloud-init and systemd, or "opaque: true"; a slow one, a longer --readiness-timeout.'
        : 'Read its console for what it waits on, or raise --readiness-timeout.',
      'guest-not-bootable': 'Check the image, and whether it needs "hardware: {firmware: uefi}".',
      'guest-start-failed': 'Check its "resources" and "hardware", and run `range-studio doctor`.',
      'guest-panicked': 'Read its console. If it ran out of memory, raise "resources.memory_mb".',
    };
    return new StudioError(
      code,
      `The guest "${plan.name}" ${what}.`,
      hints[code] ?? 'Read its console, then restart it.',
      { details: { guest: plan.name, log_tail: this.#serial || this.#qemu } },
    );
  }
}
