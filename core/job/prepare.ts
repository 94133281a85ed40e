import { type LoadedRange, loadRange } from '../definition/load.ts';
import { StudioError } from '../errors.ts';
import { planRange } from '../plan/plan.ts';
import { type PlanProblem, planProblems, runtimeProblems } from '../plan/realizable.ts';
import type { GuestKind, Plan } from '../plan/types.ts';
import { type BundledGuest, openBundle } from './bundle.ts';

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
  const planWith = (aliases?: Record<string, string>): Plan =>
    planRange(loaded.range, {
      cidBase,
      runtime: kinds,
      images: aliases,
      challenges: loaded.challenges,
    });
  const usual = planWith(loaded.studio.images);
  // A bundle's plan is made again from its definition: only a validated one may become commands.
  for (const guest of usual.guests) guest.image = bundled?.get(guest.name)?.image ?? guest.image;
  if (Object.keys(images).length === 0)
    return { loaded, plan: usual, aliased: new Set(), isBundle: Boolean(bundled), warnings: [] };
  const plan = planWith('*' in images ? images : { ...loaded.studio.images, ...images });
  const aliased = plan.guests.filter(
    ({ image }, index) => image.name !== usual.guests[index]?.image.name,
  );
  const warnings = unusedAliases(Object.keys(images), planWith());
  const names = new Set(aliased.map(({ name }) => name));
  return { loaded, plan, aliased: names, isBundle: false, warnings };
}

/** Refuses, by name and before anything is created, what cannot be run as written. */
export function requireRealizable({ loaded, plan }: Prepared): void {
  refuse(loaded, runtimeProblems(loaded.range, plan));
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
