/** Composes a range: a company, its network, decoy hosts, and a path that is drawn as an author would. */

import { StudioError } from '../../base/errors.ts';
import type { DrawnStep } from '../definition/path-schema.ts';
import { type RangeSpec, toYaml } from '../definition/range-spec.ts';
import { validateRange } from '../definition/validate.ts';
import { createDomain, joinDomain } from '../edit/domain-operations.ts';
import { applyOperations, outlineOfText, type RangeTexts } from '../edit/operation.ts';
import { planRange } from '../plan/plan.ts';
import type { Plan } from '../plan/types.ts';
import { composePath, type Move, type Size } from './compose-path.ts';
import { drawStep, newUser, pathIn, strongPassword } from './draw-step.ts';
import { Random } from './random.ts';
import { isLocal, isShell, type Step } from './step.ts';
import {
  HOSTNAMES,
  INNER_SEGMENTS,
  OUTER_SEGMENTS,
  PLACE_ENDS,
  PLACE_STARTS,
  ROUTERS,
  TOPICS,
  TRADES,
} from './words.ts';

/** Two segments and four steps, as far as what is asked for allows. */
export function sizeFrom({ segments, steps }: Partial<Size>): Size {
  return {
    segments: segments ?? (steps === 1 ? 1 : 2),
    steps: steps ?? Math.max(4, segments ?? 0),
  };
}

const STUDIO_TEXT = `version: 1
# Its images hold every package that it needs.
build: { egress: false }
`;

type HostSpec = RangeSpec['hosts'][number];
type Content = Pick<HostSpec, 'users' | 'services' | 'provisioning'>;

export interface GeneratedRange {
  name: string;
  files: Record<string, string>;
  steps: DrawnStep[];
}

/** The names, addresses and content of one made-up company. */
class Company {
  readonly place: string;
  readonly title: string;
  readonly networks: { name: string; prefix: string }[];
  readonly hosts: HostSpec[] = [];
  readonly #random: Random;
  readonly #taken = new Set<string>();

  constructor(random: Random, segments: number) {
    this.#random = random;
    const place = random.pick(PLACE_STARTS) + random.pick(PLACE_ENDS);
    this.place = place.toLowerCase();
    this.title = `${place} ${random.pick(TRADES)}`;
    const site = random.between(11, 250);
    const names = [random.pick(OUTER_SEGMENTS), ...random.shuffled(INNER_SEGMENTS)];
    this.networks = names.slice(0, segments).map((name, index) => ({
      name,
      prefix: `10.${site}.${index * 40 + random.between(1, 39)}`,
    }));
  }

  #fresh(draw: () => string): string {
    let value = draw();
    while (this.#taken.has(value)) value = draw();
    this.#taken.add(value);
    return value;
  }

  attachment(segment: number): { network: string; ip: string } {
    const { name = '', prefix } = this.networks[segment] ?? {};
    return { network: name, ip: this.#fresh(() => `${prefix}.${this.#random.between(10, 240)}`) };
  }

  addHost(segment: number, stems: string[], memory: number, content: Content = {}): string {
    const name = this.#fresh(() => `${this.#random.pick(stems)}0${this.#random.between(1, 9)}`);
    this.hosts.push({
      name,
      os: { type: 'linux' },
      image: 'debian-server',
      resources: { cpus: 1, memory_mb: memory },
      interfaces: [this.attachment(segment)],
      ...content,
    });
    return name;
  }

  site(): Content {
    const title = `${this.title}: ${this.#random.pick(TOPICS)}`;
    return {
      services: [{ name: 'nginx', port: 80 }],
      provisioning: [{ recipe: 'nginx', vars: { title } }],
    };
  }

  /** A working service with nothing wrong with it. */
  addDecoy(segment: number): void {
    const random = this.#random;
    const [user, password, topic] = [
      newUser('', random),
      strongPassword(random),
      random.pick(TOPICS),
    ];
    const rows = Array.from(
      { length: random.between(4, 9) },
      (_, month) => `${month + 1},${random.between(800, 9000)}\n`,
    );
    const file = { file: `/srv/share/${topic}.csv`, content: `month,total\n${rows.join('')}` };
    const decoys: [port: number, Content][] = [
      [80, this.site()],
      [
        22,
        {
          users: [{ name: user, password }],
          services: [{ name: 'ssh', port: 22 }],
          provisioning: [{ recipe: 'account', vars: { user, password } }, { recipe: 'ssh' }],
        },
      ],
      [
        873,
        {
          services: [{ name: 'rsync', port: 873 }],
          provisioning: [{ recipe: 'file-share' }, { recipe: 'file', vars: file }],
        },
      ],
      [
        6379,
        {
          services: [{ name: 'redis', port: 6379 }],
          provisioning: [{ recipe: 'redis', vars: { password } }],
        },
      ],
    ];
    const [port, content] = random.pick(decoys);
    this.addHost(segment, HOSTNAMES[port] ?? [], 128, content);
  }
}

/** Gives each move its host. */
function placeMoves(
  company: Company,
  moves: Move[],
): { targets: string[]; controller?: string; member?: string } {
  const targets: string[] = [];
  const domain: { controller?: string; member?: string } = {};
  for (const { step, segment } of moves) {
    const {
      host: role,
      ports: [port = 0],
    } = step.needs;
    const stems = HOSTNAMES[port] ?? ['srv'];
    if (role) {
      domain.controller ??= company.addHost(segment, ['dc', 'ad'], 768);
      domain[role] ??= company.addHost(segment, stems, 384);
    }
    const placed = role ? domain[role] : isLocal(step) ? targets.at(-1) : undefined;
    targets.push(
      placed ??
        company.addHost(
          segment,
          stems,
          port === 5432 ? 384 : 256,
          port === 80 ? company.site() : {},
        ),
    );
  }
  return { targets, ...domain };
}

function topologyOf(company: Company, name: string, random: Random): RangeSpec {
  const { networks, title, hosts } = company;
  const [outer, inner] = networks;
  const router = outer &&
    inner && {
      name: random.pick(ROUTERS),
      resources: { cpus: 1, memory_mb: 128 },
      interfaces: networks.map(({ name: network, prefix }) => ({ network, ip: `${prefix}.1` })),
      // With this first rule, it drops whatever no step opens.
      acl: [{ from: inner.name, to: outer.name, allow: ['icmp'] }],
    };
  return {
    range: { name, description: `The network of ${title}, a made-up company.` },
    networks: networks.map(({ name, prefix }) => ({
      name,
      cidr: `${prefix}.0/24`,
      mode: 'isolated',
    })),
    ...(router && { routers: [router] }),
    hosts: random.shuffled(hosts),
    attacker: {
      entry: 'external',
      resources: { cpus: 1, memory_mb: 512 },
      interfaces: [company.attachment(0)],
    },
  };
}

function planOf(text: string): Plan {
  const { range, issues } = validateRange(text);
  if (!range) throw new Error(`A generated range is invalid: ${issues[0]?.message}`);
  return planRange(range);
}

/** The same seed, size and library give the same files. Throws `size-not-generable`. */
export function generateRange(library: readonly Step[], seed: number, size: Size): GeneratedRange {
  if (!Number.isSafeInteger(seed) || seed < 0)
    throw new StudioError(
      'invalid-value',
      `${seed} is not a seed.`,
      `Use a whole number from 0 to ${Number.MAX_SAFE_INTEGER}.`,
    );
  const random = new Random(`${seed}:${size.segments}:${size.steps}`);
  const moves = composePath(library, size, random);
  const company = new Company(random, size.segments);
  const { targets, controller, member } = placeMoves(company, moves);
  for (const segment of company.networks.keys()) company.addDecoy(segment);
  // The seed stays out of every file, since with it a player could generate the answers.
  const name = `${company.place}-${random.between(1000, 9999)}`;
  const range = toYaml(topologyOf(company, name, random));
  let texts: RangeTexts = applyOperations(
    { range, challenges: '', collectors: '', studio: STUDIO_TEXT },
    [
      ...(controller ? [createDomain(controller, `${company.place}.example`)] : []),
      ...(member ? [joinDomain(member)] : []),
    ],
  );
  let plan = planOf(texts.range);
  const scripts: Record<string, string> = {};
  let from = plan.foothold.guest;
  moves.forEach(({ step }, index) => {
    const to = targets[index] ?? '';
    // Planning is slow, and only a rule to the same host can matter to this step.
    if (!isLocal(step) && targets.indexOf(to) < index) plan = planOf(texts.range);
    const drawing = {
      texts,
      scripts,
      tree: 'checks',
      outline: outlineOfText(texts.range),
      plan,
      library,
    };
    const edit = drawStep(drawing, step, { from, to }, random);
    texts = applyOperations(texts, edit.operations);
    Object.assign(scripts, edit.scripts);
    if (isShell(step.gives)) from = to;
  });
  const own = {
    'range.yaml': texts.range,
    'challenges.yaml': texts.challenges,
    'range.studio.yaml': texts.studio,
  };
  return { name, files: { ...own, ...scripts }, steps: pathIn(texts).steps };
}
