import { editYaml } from '../../model/edit/edit-yaml.ts';

export interface Template {
  id: string;
  title: string;
  summary: string;
  files: Record<string, string> & { 'range.yaml': string };
}

const OFFLINE_BUILD = `version: 1

# Nothing here needs the internet. Set this to true once a recipe downloads something.
build: { egress: false }
`;

function host(name: string, network: string): string {
  return `  - name: ${name}
    os: { type: linux }
    image: debian
    interfaces:
      - { network: ${network} }
`;
}

function template(
  id: string,
  title: string,
  summary: string,
  body: string,
  start: string,
): Template {
  const range = `range:
  name: ${id}
  schema_version: "0.3"
  description: >
    ${summary}

${body}
attacker:
  entry: external
  image: attack
  interfaces:
    - { network: ${start} }
`;
  return { id, title, summary, files: { 'range.yaml': range, 'range.studio.yaml': OFFLINE_BUILD } };
}

export const templates: readonly Template[] = [
  template(
    'starter',
    'Starter',
    'One segment, one host and the attacker.',
    `networks:
  - { name: lan, cidr: 10.10.1.0/24, mode: isolated }

hosts:
${host('target', 'lan')}`,
    'lan',
  ),
  template(
    'two-segments',
    'Two segments',
    'A DMZ and an inner segment behind a firewall.',
    `networks:
  - { name: dmz, cidr: 10.10.1.0/24, mode: isolated }
  - { name: internal, cidr: 10.10.2.0/24, mode: isolated }

routers:
  - name: firewall
    interfaces:
      - { network: dmz }
      - { network: internal }
    # The first rule that matches decides, and whatever matches none is dropped.
    acl:
      - { from: web, to: db, allow: [tcp/5432] }

hosts:
${host('web', 'dmz')}
${host('db', 'internal')}`,
    'dmz',
  ),
  template(
    'small-company',
    'Small company',
    'A DMZ, an office with DHCP, and servers.',
    `networks:
  - { name: dmz, cidr: 10.10.1.0/24, mode: isolated }
  - { name: office, cidr: 10.10.2.0/24, mode: isolated, dhcp: true }
  - { name: servers, cidr: 10.10.3.0/24, mode: isolated }

routers:
  - name: firewall
    interfaces:
      - { network: dmz }
      - { network: office }
      - { network: servers }
    acl:
      - { from: office, to: db, deny: [tcp/22] }
      - { from: office, to: servers, allow: [tcp/22, tcp/445] }
      - { from: web, to: db, allow: [tcp/5432] }

hosts:
${host('web', 'dmz')}
${host('desktop', 'office')}
${host('files', 'servers')}
${host('db', 'servers')}`,
    'dmz',
  ),
  template(
    'two-routers',
    'Two routers',
    'Three segments in a chain, with static routes.',
    `networks:
  - { name: edge, cidr: 10.10.1.0/24, mode: isolated }
  - { name: transit, cidr: 10.10.2.0/24, mode: isolated, gateway: outer }
  - { name: vault, cidr: 10.10.3.0/24, mode: isolated }

# Routes are never inferred, so each router names the segment beyond the other.
routers:
  - name: outer
    interfaces:
      - { network: edge }
      - { network: transit, ip: 10.10.2.1 }
    routes:
      - { to: 10.10.3.0/24, via: 10.10.2.2 }

  - name: inner
    interfaces:
      - { network: transit, ip: 10.10.2.2 }
      - { network: vault }
    routes:
      - { to: 10.10.1.0/24, via: 10.10.2.1 }
    acl:
      - { from: edge, to: vault, allow: [icmp] }

hosts:
${host('archive', 'vault')}`,
    'edge',
  ),
];

/** The files of a new range called `name`. */
export function namedFiles<Files extends Template['files']>(files: Files, name: string): Files {
  const range = editYaml(files['range.yaml'], [{ op: 'set', loc: ['range', 'name'], value: name }]);
  return { ...files, 'range.yaml': range };
}
