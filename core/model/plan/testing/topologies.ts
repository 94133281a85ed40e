import * as fc from 'fast-check';
import { type RangeSpec, resolveRange } from '../../definition/range-spec.ts';
import { planRange } from '../plan.ts';

// Few distinct ports keep the live proof short, and make rules overlap.
const SERVICES = ['icmp', 'tcp/22', 'tcp/22-23', 'udp/53', 'udp/1-65535', 'tcp/1-65535'];

/** Which networks each router joins. Rings and parallel routers give asymmetric paths. */
const SHAPES = [
  [
    [0, 1],
    [1, 2],
  ],
  [
    [0, 1],
    [0, 1, 2],
  ],
  [
    [0, 1, 2],
    [2, 3],
  ],
  [
    [0, 1],
    [1, 2],
    [2, 3],
  ],
  [
    [0, 1],
    [1, 2],
    [2, 0],
  ],
  [
    [0, 1],
    [0, 2],
    [0, 3],
  ],
];

const cidr = (network) => `10.90.${network}.0/24`;
const routerIp = (router, network) => `10.90.${network}.${router + 2}`;
const hostIp = (host, network) => `10.90.${network}.${host + 20}`;

/** The neighbours through which `router` has a shortest way to `network`. */
function nextHops(shape, router, network) {
  const distance = shape.map((joined) => (joined.includes(network) ? 0 : shape.length));
  const shared = (one, other) => shape[one].filter((joined) => shape[other].includes(joined));
  for (const _round of shape) {
    shape.forEach((_, one) => {
      shape.forEach((_, other) => {
        if (shared(one, other).length > 0)
          distance[one] = Math.min(distance[one], distance[other] + 1);
      });
    });
  }
  return shape.flatMap((_, other) =>
    distance[other] < distance[router]
      ? shared(router, other).map((on) => routerIp(other, on))
      : [],
  );
}

function build(generate): RangeSpec {
  const pick = (choices) => choices[generate(fc.nat, choices.length - 1)];
  const chance = (percent) => generate(fc.nat, 99) >= 100 - percent;
  const shape = pick(SHAPES);
  const networks = [...new Set(shape.flat())].sort();
  const routersOn = (network) =>
    shape.flatMap((joined, at) => (joined.includes(network) ? at : []));
  const homes = Array.from({ length: 5 - shape.length }, (_, host) => {
    const first = networks[networks.length - 1 - host];
    return chance(20) ? [first, pick(networks.filter((other) => other !== first))] : [first];
  });

  const routers = shape.map((joined, router) => {
    const routes = [];
    for (const network of networks.filter((other) => !joined.includes(other))) {
      const on = pick(joined);
      const strays = [
        `10.90.${on}.250`,
        ...homes.flatMap((home, host) => (home.includes(on) ? hostIp(host, on) : [])),
        ...routersOn(on).flatMap((other) => (other === router ? [] : routerIp(other, on))),
      ];
      const via = pick(chance(15) ? strays : nextHops(shape, router, network));
      const isDefault = chance(20) && !routes.some(({ to }) => to === '0.0.0.0/0');
      if (!chance(10)) routes.push({ to: isDefault ? '0.0.0.0/0' : cidr(network), via });
    }
    const isKnown = (network) =>
      joined.includes(network) ||
      routes.some(({ to }) => to === cidr(network) || to === '0.0.0.0/0');
    const endpoints = [
      ...networks.filter(isKnown).map((network) => `n${network}`),
      ...homes.flatMap((home, host) => (home.some(isKnown) ? `h${host}` : [])),
      '10.90.0.0/16',
      '10.90.0.0/23',
      '0.0.0.0/0',
    ];
    const acl = Array.from({ length: pick([0, 2, 3, 5]) }, () => {
      const from = pick(endpoints);
      const to = pick(endpoints.filter((other) => other !== from));
      return {
        from,
        to,
        [chance(25) ? 'deny' : 'allow']: [...new Set([pick(SERVICES), pick(SERVICES)])],
      };
    });
    if (acl.length > 0 && chance(60)) {
      acl.push({ from: '0.0.0.0/0', to: '10.90.0.0/16', allow: ['icmp', pick(SERVICES.slice(1))] });
    }
    const interfaces = joined.map((network) => ({
      network: `n${network}`,
      ip: routerIp(router, network),
    }));
    return { name: `r${router}`, interfaces, routes, acl };
  });

  return {
    range: { name: 'generated', description: 'A generated topology.' },
    networks: networks.map((network) => ({
      name: `n${network}`,
      cidr: cidr(network),
      mode: 'isolated',
      gateway: `r${pick(routersOn(network))}`,
    })),
    routers,
    hosts: homes.map((home, host) => ({
      name: `h${host}`,
      os: { type: 'linux' },
      image: 'debian',
      interfaces: home.map((network) => ({ network: `n${network}`, ip: hostIp(host, network) })),
    })),
    attacker: { entry: 'external', image: 'debian', interfaces: [{ network: 'n0' }] },
  };
}

/** Valid ranges of six guests, two or three of them routers, with some routes missing or wrong. */
const topologies: fc.Arbitrary<RangeSpec> = fc.noBias(fc.gen()).map(build);

/** The same topologies for the same seed. `toYaml` writes one out. */
export function sampleTopologies(seed: number, count: number): Promise<RangeSpec[]> {
  return fc.sample(topologies, { seed, numRuns: count });
}

export function planOf(spec: RangeSpec) {
  return planRange(resolveRange(spec));
}
