import { join } from 'node:path';
import type { ErrorCode } from '../base/error-codes.ts';
import { type FailureDetails, StudioError } from '../base/errors.ts';
import { replaceJson } from '../base/files.ts';
import { positiveSetting } from '../base/settings.ts';
import { allFinished, waitUntil } from '../base/waiting.ts';
import { hasSecret, placementOf } from '../challenge/goals/secrets.ts';
import type { Verification } from '../format/build/manifest.ts';
import { domainRoleOf } from '../model/definition/domain.ts';
import { contentKeysOf, type Guest, guestsOf, osOf } from '../model/definition/guests.ts';
import type { Host } from '../model/definition/schema.ts';
import type { Guest as LiveGuest, LiveRange } from '../runtime/live-range.ts';
import type { Inspector, Listeners } from '../runtime/probes.ts';
import type { Reporter } from '../runtime/run-context.ts';
import type { LoadedRange } from '../storage/range/load.ts';
import { servicesNotEnabled } from './boot-check.ts';
import { checkDeclarations } from './declarations.ts';
import { type FailedUnit, findFailedUnit } from './failed-units.ts';
import { whereIn } from './inputs.ts';
import { observe } from './observe.ts';
import { type Checked, checkContent } from './verify-content.ts';
import { checkDomain, checkMembership } from './verify-domain.ts';

/** A service that a recipe has just started may take a while to listen. */
const DEFAULT_WAIT_SECONDS = 30;
/** The unit that failed may not be the service's, so the service has this long to listen anyway. */
const FAILED_UNIT_GRACE_MS = 2000;

const REFUSALS: Record<Verification['kind'], [ErrorCode, hint: string]> = {
  service: [
    'service-not-verified',
    'Make a recipe start and enable it, or correct the declaration.',
  ],
  vulnerability: ['vulnerability-not-verified', 'Mend the service that it names.'],
  activity: ['activity-not-verified', 'Check that no recipe removes or masks its unit.'],
  user: ['user-not-verified', 'Create it with the recipe "account", or correct the declaration.'],
  data: ['data-not-verified', 'Create it with the recipe "file", or correct the declaration.'],
  directory: ['directory-not-verified', 'Check that no later recipe changes the domain.'],
};

function refusal({ result }: Checked, details: FailureDetails, unit?: FailedUnit): StudioError {
  const { guest, kind, name, declared, observed } = result;
  const [code, hint] = REFUSALS[kind];
  const subject = kind === 'directory' ? 'directory entry' : kind;
  const cause = unit
    ? ` ${unit.unit} failed${unit.status ? ` with status ${unit.status}` : ''}.`
    : '';
  return new StudioError(
    code,
    `The ${subject} "${name}" on "${guest}" is not as declared. Declared: ${declared}. Observed: ${observed}.${cause}`,
    unit ? "Read the unit's log, and mend the recipe that sets it up." : hint,
    { details: { ...details, log_tail: unit?.log } },
  );
}

/** Waits until every declared port listens, or a unit has failed that should have opened one. */
async function awaitServices(
  inspector: Inspector,
  live: LiveGuest,
  host: Host,
  signal: AbortSignal,
): Promise<{ listeners: Listeners; failedUnit?: FailedUnit }> {
  const timeoutMs = positiveSetting('VERIFY_WAIT_S', DEFAULT_WAIT_SECONDS) * 1000;
  let listeners: Listeners = new Map();
  let failedUnit: FailedUnit | undefined;
  let suspected: { unit: string; since: number } | undefined;
  const isSettled = async (): Promise<boolean> => {
    listeners = await inspector.listeners(host.name);
    const silent = host.services.filter(({ port }) => port !== undefined && !listeners.has(port));
    const names = silent.map(({ name }) => name);
    const mayKnow = silent.length > 0 && live.bootsSystemd;
    failedUnit = mayKnow ? await findFailedUnit(live.channel, names, signal) : undefined;
    if (!failedUnit) return silent.length === 0;
    if (suspected?.unit !== failedUnit.unit)
      suspected = { unit: failedUnit.unit, since: Date.now() };
    return Date.now() - suspected.since >= FAILED_UNIT_GRACE_MS;
  };
  await waitUntil(isSettled, { timeoutMs, intervalMs: 250, signal });
  return { listeners, failedUnit };
}

function plantedOn({ challenges }: LoadedRange, guest: string): string[] {
  const placements = challenges.flatMap(({ goals }) => goals.filter(hasSecret).map(placementOf));
  return placements.filter((placement) => placement.guest === guest).map(({ path }) => path);
}

async function checkDirectory(
  { range }: LoadedRange,
  guest: Guest,
  { channel }: LiveGuest,
  signal: AbortSignal,
): Promise<Checked[]> {
  const [domain, role] = [range.active_directory?.domains[0], domainRoleOf(guest.spec)];
  if (!domain || !role) return [];
  if (role === 'controller') return checkDomain(channel, domain, signal);
  return [await checkMembership(channel, domain, signal)];
}

function declaresAny(guest: Guest): boolean {
  const verified = ['services', 'vulnerabilities', 'scheduled_activity', 'users', 'data'];
  return contentKeysOf(guest).some((key) => verified.includes(key)) || !!domainRoleOf(guest.spec);
}

/** Checks all that the guests and their domain declare, whatever the recipes claimed. */
export function verifyRange(
  reporter: Reporter,
  loaded: LoadedRange,
  range: LiveRange,
  logFolder: string,
): Promise<Verification[]> {
  const { signal } = reporter;

  async function verifyGuest(inspector: Inspector, guest: Guest): Promise<Verification[]> {
    const live = range.guest(guest.name);
    const host = guest.role === 'host' ? guest.spec : undefined;
    const waited = host && (await awaitServices(inspector, live, host, signal));
    const observation = waited && (await observe(live.channel, host, waited.listeners, signal));
    const planted = plantedOn(loaded, guest.name);
    const own = [
      ...(observation ? checkDeclarations(host, observation) : []),
      ...(guest.role === 'attacker'
        ? []
        : await checkContent(live.channel, guest.spec, planted, signal)),
    ];
    const checked = [...own, ...(await checkDirectory(loaded, guest, live, signal))];
    const results = checked.map(({ result }) => result);
    const logPath = join(logFolder, `${guest.name}.json`);
    const seen = Object.entries(observation ?? {}).map(([key, map]) => [
      key,
      Object.fromEntries(map),
    ]);
    await replaceJson(logPath, { ...Object.fromEntries(seen), results });
    for (const result of results) reporter.emit({ type: 'verification', result });
    const failed = checked.find(({ result }) => !result.ok);
    if (failed) {
      const owner = own.includes(failed) ? guest.loc : ['active_directory', 'domains', 0];
      const where = whereIn(loaded, { ...guest, loc: owner }, ...failed.loc);
      throw refusal(failed, { ...where, log_path: logPath }, waited?.failedUnit);
    }
    const doubts = host && live.bootsSystemd ? await servicesNotEnabled(inspector, live, host) : [];
    for (const message of doubts)
      reporter.emit({ type: 'notice', code: 'service-not-enabled', message });
    return results;
  }

  const guests = guestsOf(loaded.range).filter(
    (guest) =>
      declaresAny(guest) &&
      osOf(guest) === 'linux' &&
      !range.guest(guest.name).plan.machine?.opaque,
  );
  return range.inspect(async (inspector) => {
    const verifying = guests.map((guest) =>
      reporter.stage('verify', { guest: guest.name }, async (fields) => {
        const results = await verifyGuest(inspector, guest);
        fields.declarations = results.length;
        return results;
      }),
    );
    return (await allFinished(verifying)).flat();
  });
}
