import type { ErrorCode } from '../../../base/error-codes.ts';
import { StudioError } from '../../../base/errors.ts';
import type { Loc } from '../../../model/definition/diagnostics.ts';
import type { ContainerSetup } from './container-options.ts';

/** How a guest's program ended by itself. */
export interface Ending {
  status: number;
  ranOutOfMemory: boolean;
  /** How long until it starts again, if it does. */
  restartsInMs: number | undefined;
}

/** Keeps the end of a container's console, and says what went wrong with the guest. */
export class ContainerDiagnosis {
  readonly #setup: ContainerSetup;
  #consoleTail = '';

  constructor(setup: ContainerSetup) {
    this.#setup = setup;
  }

  hearConsole(bytes: Buffer): void {
    this.#consoleTail = (this.#consoleTail + bytes.subarray(-2000).toString()).slice(-2000);
  }

  /** Whether its init's last words ask for a reboot. */
  get wantsReboot(): boolean {
    return /^Rebooting\./m.test(this.#consoleTail.slice(-300));
  }

  unhealthy(complaint: string): StudioError {
    return this.failure('guest-unhealthy', 'failed its health check', {
      hint: 'Read what the check said. Mend the guest, give it a longer "start_period_s", or set "healthcheck: {disable: true}".',
      loc: ['healthcheck'],
      more: `\n${complaint}`,
    });
  }

  stopped(what: string, ending: Ending | undefined): StudioError {
    const memory = `It ran out of its ${this.#setup.plan.resources.memory_mb} MiB: raise its "memory_mb" in range.yaml.`;
    const how = ending ? ` (exit status ${ending.status})` : '';
    return this.failure('guest-exited', what + how, ending?.ranOutOfMemory ? { hint: memory } : {});
  }

  failure(
    code: ErrorCode,
    what: string,
    { hint, loc = [], more = '' }: { hint?: string; loc?: Loc; more?: string } = {},
  ): StudioError {
    const { name, image } = this.#setup.plan;
    const where = this.#setup.container?.where(...loc);
    const usualHint =
      code === 'readiness-timeout'
        ? 'Read its console for what it waits on, or raise --readiness-timeout.'
        : where
          ? 'Read its console, and check its settings.'
          : `Read its console. The image "${image.name}" must start a program that keeps running.`;
    return new StudioError(
      code,
      `${where ? `${where.file}:${where.line}: ` : ''}The guest "${name}" ${what}.`,
      hint ?? usualHint,
      { details: { ...where, guest: name, log_tail: this.#consoleTail + more } },
    );
  }
}
