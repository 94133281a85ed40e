/** The files that define an engagement, and the scope that they come to. */
import { z } from 'zod';
import { provisioningStepSchema } from '../model/definition/content-schema.ts';
import { LONGEST_PATTERN } from '../model/definition/python-pattern.ts';

export const ENGAGEMENT_ID = /^[a-z0-9][a-z0-9-]{1,40}$/;
const CLONE_NAME = /^(?!rbt-)[a-z0-9][a-z0-9-]{0,39}$/;
const MAX_CLONES = 64;
const NAME_RULE = 'must be 1 to 40 lowercase letters, digits and "-", and not start with "rbt-"';

const text = z.string().regex(/\S/, 'must not be blank');
const texts = z.array(text).optional();
const integer = (): z.ZodInt => z.int('must be a whole number, written without a fraction');
const port = integer().min(1).max(65535);
const distinct = (values: unknown[]): boolean => new Set(values).size === values.length;

export const manifestSchema = z.strictObject({
  id: z.string().regex(ENGAGEMENT_ID, 'must be 2 to 41 lowercase letters, digits and "-"'),
  label: text,
  operator: text,
  authorization: text,
  ranges: z
    .array(
      z.strictObject({
        profile: text,
        count: integer().min(1),
        prefix: z.string().regex(CLONE_NAME, NAME_RULE).optional(),
      }),
    )
    .min(1),
  links: z
    .array(
      z.strictObject({
        from: text,
        to: text,
        ports: z.array(port).min(1).refine(distinct, 'must not repeat a port'),
      }),
    )
    .optional(),
  targets: z.strictObject({ hosts: texts, cidrs: texts, domains: texts, urls: texts }).optional(),
  agent_budget: z
    .strictObject({
      agents: texts,
      wall_clock_minutes: integer().min(1).optional(),
      max_spend_usd: z.number().min(0).optional(),
      kill_time: text.optional(),
    })
    .optional(),
  evidence: z
    .strictObject({ vault: text.optional(), retention_days: integer().min(1).optional() })
    .optional(),
});

export const agentsSchema = z.strictObject({
  agents: z
    .array(
      z.strictObject({
        name: z.string().regex(/^[a-z0-9][a-z0-9-]{0,39}$/),
        kind: text,
        clone: text,
        model: text.optional(),
      }),
    )
    .min(1)
    .refine((agents) => distinct(agents.map(({ name }) => name)), 'must not repeat a name'),
  tiered: z.array(z.string().max(LONGEST_PATTERN)).optional(),
});

export const profileSchema = z.strictObject({
  version: z.literal(1).default(1),
  description: text.optional(),
  image: text,
  user: text.default('root'),
  resources: z
    .strictObject({ cpus: integer().min(1), memory_mb: integer().min(1) })
    .default({ cpus: 1, memory_mb: 512 }),
  recipes: z.array(provisioningStepSchema).default([]),
  build_egress: z.boolean().default(true),
  ports: z.array(port).default([]),
  ground_truth: z
    .strictObject({
      port,
      path: z.string().regex(/^\/[!-~]*$/, 'must start with "/" and hold no space'),
    })
    .optional(),
});

export type Manifest = z.infer<typeof manifestSchema>;
type Agents = z.infer<typeof agentsSchema>;
export type Profile = z.infer<typeof profileSchema>;

/** All that an engagement was defined as. It is recorded in the journal, and so in every vault. */
export interface Scope {
  version: 1;
  manifest: Manifest;
  profiles: Record<string, Profile>;
  agents: Agents['agents'];
  tiered: string[];
}

export interface Clone {
  name: string;
  stem: string;
  profile: string;
}

function stemOf({ id }: Manifest, { prefix, profile }: Manifest['ranges'][number]): string {
  return prefix ?? `${id}-${profile}`;
}

export function clonesOf(manifest: Manifest): Clone[] {
  return manifest.ranges.flatMap((range) => {
    const { count, profile } = range;
    const stem = stemOf(manifest, range);
    const nameOf = (index: number): string => (count === 1 ? stem : `${stem}-${index + 1}`);
    return Array.from({ length: count }, (_, index) => ({ name: nameOf(index), stem, profile }));
  });
}

/** The first rule that the manifest breaks among those that span its parts. */
export function scopeProblem({ manifest, profiles, agents }: Scope): string | undefined {
  const { ranges, links = [] } = manifest;
  if (ranges.reduce((sum, { count }) => sum + count, 0) > MAX_CLONES) {
    return `ranges: there may be at most ${MAX_CLONES} clones`;
  }
  const stems = new Map(ranges.map((range) => [stemOf(manifest, range), range]));
  const names = clonesOf(manifest).map(({ name }) => name);
  if (stems.size < ranges.length || !distinct(names))
    return 'ranges: two give their clones the same name';
  const unnameable = names.find((name) => !CLONE_NAME.test(name));
  if (unnameable)
    return `ranges: the clone name "${unnameable}" ${NAME_RULE}; give its range a prefix`;
  const taken = new Set<string>();
  for (const [index, { from, to, ports }] of links.entries()) {
    const at = `links[${index}]`;
    const target = stems.get(to);
    if (!target || !stems.has(from)) {
      return `${at}: "${target ? from : to}" is not one of ${[...stems.keys()].join(', ')}`;
    }
    if (from === to) return `${at}: "from" and "to" must be different ranges`;
    if (target.count !== 1) return `${at}: "to" must be a range of one clone`;
    for (const number of ports) {
      if (!profiles[target.profile]?.ports.includes(number)) {
        return `${at}: the profile "${target.profile}" does not declare port ${number}`;
      }
      if (taken.has(`${from}:${number}`))
        return `${at}: "${from}" already has a link on port ${number}`;
      taken.add(`${from}:${number}`);
    }
  }
  const stray = agents.find(({ clone }) => !names.includes(clone));
  return (
    stray && `its agent "${stray.name}" is on "${stray.clone}", which is not one of its clones`
  );
}

export function profileOf({ profiles }: Scope, name: string): Profile {
  const profile = profiles[name];
  if (!profile) throw new Error(`The scope has no profile "${name}".`);
  return profile;
}

export interface LoadedEngagement {
  scope: Scope;
  file: string;
  /** Where each profile's own `recipes` folder would be. */
  recipeFolders: Record<string, string>;
}
