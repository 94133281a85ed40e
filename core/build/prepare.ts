import { StudioError } from '../base/errors.ts';
import type { PlanProblem } from '../model/plan/allocation.ts';
import { planRange } from '../model/plan/plan.ts';
import { planProblems, runtimeProblems } from '../model/plan/realizable.ts';
import type { GuestKind, Plan } from '../model/plan/types.ts';
import { type GuestContainers, resolveContainers } from '../runtime/guest-containers.ts';
import { type LoadedRange, loadRange } from '../storage/range/load.ts';
import { type BundledGuest, openBundle, requireSameContainers } from './bundle.ts';

/** A Linux bridge has 1,023 ports, and the fabric takes two. */
const MAX_GUESTS_ON_A_NETWORK = 1021;

export interface PrepareOptions {
  /** A definition, its folder, or a rendered bundle. */
  path: string;
  /** Images to use in place of those named; `*` stands for any other. */
  images?: Record<string, string>;
  /** How every guest runs, whatever range.studio.yaml says. */
  runtime?: GuestKind;
  cidBase?: number;
}

export interface Prepared {
  loaded: LoadedRange;
  plan: Plan;
  containers: GuestContainers;
  /** Guests whose image the caller's aliases changed. */
  aliased: Set<string>;
  /** Set for a bundle, whose plan already names each image by digest. */
  isBundle: boolean;
  /** One for each of the caller's aliases that names no guest's image. */
  warnings: string[];
}

function refuse(loaded: LoadedRange, [problem]: PlanProblem[]): void {
  if (!problem) return;
  const line = loaded.lineOf(problem.loc);
  const message = `${loaded.file}:${line}: ${problem.message}`;
  throw new StudioError(problem.code, message, problem.hint, {
    details: { file: loaded.file, line },
  });
}

/** An image that a bundle pins boots as one kind of guest only. */
function bundledKinds(
  bundled: Map<string, BundledGuest>,
  runtime: GuestKind | undefined,
): Record<string, GuestKind> {
  const [name, guest] = [...bundled].find(([, { kind }]) => kind !== (runtime ?? kind)) ?? [];
  if (guest) {
    throw new StudioError(
      'bundle-runtime-fixed',
      `The bundle was rendered with "${name}" as a ${guest.kind === 'vm' ? 'VM' : 'container'}.`,
      'Leave out --runtime, or start from the definition.',
    );
  }
  return Object.fromEntries([...bundled].map(([guestName, { kind }]) => [guestName, kind]));
}

function unusedAliases(aliases: string[], asWritten: Plan): string[] {
  const named = new Set(asWritten.guests.map(({ image }) => image.name));
  return aliases
    .filter((alias) => alias !== '*' && !named.has(alias))
    .map(
      (alias) =>
        `--image ${alias}=… changes nothing: the range's images are ${[...named].join(', ')}.`,
    );
}

/** A guest with a Dockerfile boots what that makes, unless the caller has named another image. */
function withContainers(plan: Plan, containers: GuestContainers, aliased: Set<string>): Plan {
  const guests = plan.guests.map((guest) => {
    const container = containers.get(guest.name);
    if (!container) return guest;
    const name = aliased.has(guest.name) ? undefined : container.dockerfile?.tag;
    const image = name ? { name, digest: null } : guest.image;
    return { ...guest, image, container_digest: container.digest };
  });
  return { ...plan, guests };
}

/** A VM starts its own init and has its own kernel, so little of a container's settings could hold. */
function requireContainers({ plan, containers }: Prepared): void {
  for (const { name, kind } of plan.guests) {
    const sharer = plan.guests.find(({ network_of }) => network_of === name);
    const details = kind === 'vm' && containers.get(sharer?.name ?? name)?.where();
    if (!details) continue;
    const what = sharer
      ? `"${sharer.name}" shares its network`
      : 'it has the settings of a container';
    throw new StudioError(
      'container-settings-on-vm',
      `${details.file}:${details.line}: "${name}" is to run as a VM, and ${what}.`,
      'Run it as a container, or remove that entry of "containers".',
      { details },
    );
  }
}

/** Loads and plans a range, or says why it cannot be planned. */
export async function prepare(options: PrepareOptions): Promise<Prepared> {
  const { path, images = {}, runtime, cidBase } = options;
  const bundled = await openBundle(path);
  if (bundled && Object.keys(images).length > 0) {
    const hint = 'Pass --image to `render`, or start from the definition.';
    throw new StudioError(
      'bundle-images-fixed',
      "A bundle's images were fixed when it was rendered.",
      hint,
    );
  }
  const loaded = await loadRange(path);
  refuse(loaded, planProblems(loaded.range));
  const kinds = bundled
    ? bundledKinds(bundled, runtime)
    : runtime
      ? { '*': runtime }
      : loaded.studio.runtime;
  const isBundle = Boolean(bundled);
  const containers = await resolveContainers(loaded, { isBundle });
  const planWith = (aliases?: Record<string, string>): Plan =>
    planRange(loaded.range, {
      cidBase,
      runtime: kinds,
      images: aliases,
      challenges: loaded.challenges,
      containers: loaded.studio.containers,
    });
  const usual = planWith(loaded.studio.images);
  // A bundle's plan is made again from its definition: only a validated one may become commands.
  for (const guest of usual.guests) guest.image = bundled?.get(guest.name)?.image ?? guest.image;
  if (bundled) requireSameContainers(path, bundled, containers);
  if (Object.keys(images).length === 0) {
    const plan = withContainers(usual, containers, new Set());
    return { loaded, plan, containers, aliased: new Set(), isBundle, warnings: [] };
  }
  const plan = planWith('*' in images ? images : { ...loaded.studio.images, ...images });
  const aliased = plan.guests.filter(
    ({ image }, index) => image.name !== usual.guests[index]?.image.name,
  );
  const warnings = unusedAliases(Object.keys(images), planWith());
  const names = new Set(aliased.map(({ name }) => name));
  return {
    loaded,
    plan: withContainers(plan, containers, names),
    containers,
    aliased: names,
    isBundle,
    warnings,
  };
}

/** Refuses, by name and before anything is created, what cannot be run as written. */
export function requireRealizable(prepared: Prepared): void {
  const { loaded, plan } = prepared;
  refuse(loaded, runtimeProblems(loaded.range, plan));
  requireContainers(prepared);
  const attachments = plan.guests.flatMap(({ interfaces }) => interfaces);
  const crowded = plan.networks.find(
    ({ name }) =>
      attachments.filter(({ network }) => network === name).length > MAX_GUESTS_ON_A_NETWORK,
  );
  if (crowded) {
    const message = `The network "${crowded.name}" has more than ${MAX_GUESTS_ON_A_NETWORK} guests.`;
    throw new StudioError('network-too-large', message, 'Split it in two, joined by a router.');
  }
}
