import { join } from 'node:path';
import type { ErrorCode } from '../base/error-codes.ts';
import { StudioError } from '../base/errors.ts';
import { replaceJson } from '../base/files.ts';
import { positiveSetting } from '../base/settings.ts';
import { allFinished, waitUntil } from '../base/waiting.ts';
import type { Verification } from '../format/build/manifest.ts';
import { guestsOf } from '../model/definition/guests.ts';
import type { LiveRange } from '../runtime/live-range.ts';
import type { Inspector } from '../runtime/probes.ts';
import type { Reporter } from '../runtime/run-context.ts';
import type { LoadedRange } from '../storage/range/load.ts';
import { servicesNotEnabled } from './boot-check.ts';
import { checkDeclarations } from './declarations.ts';
import { whereIn } from './inputs.ts';
import { observe } from './observe.ts';

/** A service that a recipe has just started may take a while to listen. */
const DEFAULT_WAIT_SECONDS = 30;

const REFUSALS: Record<Verification['kind'], [ErrorCode, hint: string]> = {
  service: [
    'service-not-verified',
    'Make a recipe start and enable it, or correct the declaration.',
  ],
  vulnerability: ['vulnerability-not-verified', 'Mend the service that it names.'],
  activity: ['activity-not-verified', 'Check that no recipe removes or masks its unit.'],
};

/** Checks every declared service, vulnerability and activity, whatever the recipes claimed. */
export function verifyRange(
  reporter: Reporter,
  loaded: LoadedRange,
  range: LiveRange,
  logFolder: string,
): Promise<Verification[]> {
  const { signal } = reporter;
  const timeoutMs = positiveSetting('VERIFY_WAIT_S', DEFAULT_WAIT_SECONDS) * 1000;

  const verifyAll = (inspector: Inspector): Promise<Verification[]>[] =>
    guestsOf(loaded.range).flatMap((guest) => {
      if (guest.role !== 'host' || range.guest(guest.name).plan.machine?.opaque) return [];
      const host = guest.spec;
      if (host.services.length + host.vulnerabilities.length + host.scheduled_activity.length === 0)
        return [];
      return reporter.stage('verify', { guest: host.name }, async (fields) => {
        const live = range.guest(host.name);
        let listeners = new Map<number, string[]>();
        const allListen = async (): Promise<boolean> => {
          listeners = await inspector.listeners(host.name);
          return host.services.every(({ port }) => port === undefined || listeners.has(port));
        };
        await waitUntil(allListen, { timeoutMs, intervalMs: 250, signal });
        const observation = await observe(live.channel, host, listeners, signal);
        const checked = checkDeclarations(host, observation);
        const logPath = join(logFolder, `${host.name}.json`);
        const seen = Object.entries(observation).map(([key, map]) => [
          key,
          Object.fromEntries(map),
        ]);
        await replaceJson(logPath, {
          ...Object.fromEntries(seen),
          results: checked.map(({ result }) => result),
        });
        for (const { result } of checked) reporter.emit({ type: 'verification', result });
        fields.declarations = checked.length;
        const failed = checked.find(({ result }) => !result.ok);
        const doubts =
          failed || !live.bootsSystemd ? [] : await servicesNotEnabled(inspector, live, host);
        for (const message of doubts)
          reporter.emit({ type: 'notice', code: 'service-not-enabled', message });
        if (!failed) return checked.map(({ result }) => result);
        const { kind, name, declared, observed } = failed.result;
        const [code, hint] = REFUSALS[kind];
        throw new StudioError(
          code,
          `The ${kind} "${name}" on "${host.name}" is not as declared. Declared: ${declared}. Observed: ${observed}.`,
          hint,
          { details: { ...whereIn(loaded, guest, ...failed.loc), log_path: logPath } },
        );
      });
    });

  return range.inspect(async (inspector) => (await allFinished(verifyAll(inspector))).flat());
}
