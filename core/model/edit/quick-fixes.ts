import { formatCidr, parseAddressWithPrefix } from '../../base/ipv4.ts';
import type { Diagnostic } from '../definition/diagnostics.ts';
import { valueAt } from '../definition/yaml-source.ts';
import { addressesOf } from './address-book.ts';
import { assignment, type Change } from './change.ts';
import { editYaml } from './edit-yaml.ts';
import { formatString } from './format.ts';
import { connect } from './link-operations.ts';
import { nextFreeAddress, nextFreeName, nextFreeSubnet, pinnedAddresses } from './next-free.ts';
import { addingNetwork, deleteNodes } from './node-operations.ts';
import type { Operation } from './operation.ts';
import { nodeHolding, type Outline, routersOn, textAt } from './outline.ts';
import { addingRoutes, networksOf, wayFromRouter } from './routes.ts';
import { readSource } from './source.ts';
import { applyEdits } from './text-edit.ts';

export type QuickFix = { title: string } & (
  | {
      /** The file's text with the fix made. */
      apply(): string;
    }
  | {
      /** For a fix that reaches into the range's other files. */
      operation: Operation;
    }
);

interface Context {
  issue: Diagnostic;
  outline: Outline;
  /** The underlined text, and the value that it stands for. */
  written: string;
  value: string;
  change(title: string, ...changes: Change[]): QuickFix;
  replace(title: string, text: string): QuickFix;
  use(value: string): QuickFix;
}

type Fixer = (context: Context) => (QuickFix | undefined | false | '')[];

const removeKey: Fixer = ({ issue, change }) => [
  change(`Remove "${issue.loc.at(-1)}"`, assignment(issue.loc, undefined)),
];

const removeRule: Fixer = ({ issue, change }) => [
  change('Remove the rule', assignment(issue.loc.slice(0, 4), undefined)),
];

const quoteValue: Fixer = ({ issue, written, replace }) => [
  issue.hint.includes('in quotes') && replace(`Quote it: "${written}"`, `"${written}"`),
];

const freeAddress: Fixer = ({ issue, outline, use, change }) => {
  const guest = nodeHolding(outline, issue.loc);
  const network = outline.nodes.get(
    textAt(outline.data, [...issue.loc.slice(0, -1), 'network']) ?? '',
  );
  if (!guest || guest.role === 'network' || network?.role !== 'network') return [];
  const free = nextFreeAddress(network.cidr, guest.role, pinnedAddresses(outline, network.name));
  return [free && use(free), change('Let the planner choose', assignment(issue.loc, undefined))];
};

const freeName: Fixer = ({ issue, outline, value, use }) => [
  use(nextFreeName(value, new Set(outline.nodes.keys()), issue.loc[0] === 'networks')),
];

const routeThere: Fixer = ({ issue, outline, value, change }) => {
  const router = nodeHolding(outline, issue.loc);
  if (router?.role !== 'router' || !outline.nodes.has(value)) return [];
  const routes = addingRoutes(outline, [wayFromRouter(outline, router, value)]);
  return [routes.length > 0 && change(`Add a route to ${value}`, ...routes)];
};

/** For a guest with too few interfaces, as after its segment was deleted. */
const completeGuest: Fixer = ({ issue: { loc }, outline }) => {
  const guest = loc.at(-1) === 'interfaces' && nodeHolding(outline, loc);
  if (!guest || guest.role === 'network' || !Array.isArray(valueAt(outline.data, loc))) return [];
  const free = outline.networks.find(({ name }) => !networksOf(outline, guest.name).includes(name));
  return [
    free && { title: `Connect it to ${free.name}`, operation: connect(guest.name, free.name) },
    guest.role !== 'attacker' && {
      title: `Delete ${guest.name}`,
      operation: deleteNodes([guest.name]),
    },
  ];
};

const FIXERS: Record<string, Fixer> = {
  'unknown-key': removeKey,
  'deferred-section': removeKey,
  'unknown-container-guest': removeKey,
  'interface-name-unused': removeKey,
  'invalid-type': (context) => [...quoteValue(context), ...completeGuest(context)],
  'invalid-schema-version': quoteValue,
  'octal-number': quoteValue,
  'ip-outside-subnet': freeAddress,
  'reserved-ip': freeAddress,
  'duplicate-ip': freeAddress,
  'duplicate-guest-name': freeName,
  'duplicate-network-name': freeName,
  'name-collision': freeName,
  'acl-same-segment': removeRule,
  'acl-endpoint-unknown': removeRule,
  'acl-unattached-network': (context) => [...routeThere(context), ...removeRule(context)],
  'unreachable-route': ({ issue, change }) => [
    change('Remove the route', assignment(issue.loc.slice(0, 4), undefined)),
  ],
  'dns-record-unresolvable': ({ issue: { loc }, outline, change }) => [
    ...addressesOf(outline, textAt(outline.data, [...loc, 'name'])).map((ip) =>
      change(`Answer ${ip}`, assignment([...loc, 'ip'], ip)),
    ),
    change('Remove the record', assignment(loc, undefined)),
  ],
  'dns-unattached-guest': ({ issue: { loc }, outline, value, change }) =>
    addressesOf(outline, value).map((ip) =>
      change(`Ask it at ${ip}`, assignment(loc, undefined), {
        op: 'insert',
        loc: [...loc.slice(0, 3), 'nameservers'],
        values: [ip],
        index: 0,
      }),
    ),
  'invalid-ip': ({ value, use }) => [value.includes('/') && use(value.replace(/\/.*/, ''))],
  'invalid-icmp-rule': ({ issue, use }) => [issue.loc.includes('acl') && use('icmp')],
  'invalid-allow-entry': ({ value, use }) => {
    const [, before, ports, after] =
      /^(tcp|udp)?\W?(\d+(?:-\d+)?)\W?(tcp|udp)?$/.exec(value.toLowerCase()) ?? [];
    const meant = `${before ?? after ?? 'tcp'}/${ports}`;
    return [ports && meant !== value && use(meant)];
  },
  'invalid-cidr': ({ value, outline, use }) => {
    const meant = parseAddressWithPrefix(value)?.subnet;
    return [
      use(meant ? formatCidr(meant) : nextFreeSubnet(outline.networks.map(({ cidr }) => cidr))),
    ];
  },
  'egress-requires-nat': ({ issue, change }) => [
    change('Set mode to nat', assignment([...issue.loc.slice(0, 2), 'mode'], 'nat')),
  ],
  'ambiguous-gateway': ({ issue, outline, change }) =>
    routersOn(outline, nodeHolding(outline, issue.loc)?.name ?? '').map(({ name }) =>
      change(`Make ${name} the gateway`, assignment([...issue.loc.slice(0, 2), 'gateway'], name)),
    ),
  'undeclared-network': ({ outline, value: name, change }) => [
    !outline.nodes.has(name) &&
      change(`Declare the segment "${name}"`, addingNetwork(outline, name)),
  ],
  'missing-field': ({ issue: { loc }, outline, change }) => {
    const usual: Record<string, Record<string, unknown>> = {
      hosts: { os: { type: 'linux' }, image: 'debian' },
      networks: {
        mode: 'isolated',
        cidr: nextFreeSubnet(outline.networks.map(({ cidr }) => cidr)),
      },
      attacker: { entry: 'external' },
    };
    const key = String(loc.at(-1));
    const value = loc.length <= 3 ? valueAt(usual, [loc[0] ?? '', key]) : undefined;
    return [value !== undefined && change(`Add "${key}"`, assignment(loc, value))];
  },
};

/** The ways to fix one problem of `text`, the likeliest first. `outline` is the range's. */
export function quickFixes(issue: Diagnostic, text: string, outline: Outline): QuickFix[] {
  const { offset, length, suggestion } = issue;
  const written = text.slice(offset, offset + length);
  const change: Context['change'] = (title, ...changes) => ({
    title,
    apply: () => editYaml(text, changes),
  });
  const replace: Context['replace'] = (title, replacement) => ({
    title,
    apply: () => applyEdits(text, [{ offset, length, text: replacement }]),
  });
  const use: Context['use'] = (value) => change(`Use ${value}`, assignment(issue.loc, value));
  const value = textAt(outline.data, issue.loc) ?? '';
  const [holder, key] = [issue.loc.slice(0, -1), String(issue.loc.at(-1))];
  const isGuestKey = issue.code === 'unknown-container-guest' && key !== 'network_of';
  // A variable's name is only part of the underlined text.
  const respelt =
    suggestion !== undefined &&
    issue.code !== 'undeclared-variable' &&
    (isGuestKey
      ? valueAt(readSource(text).data, [...holder, suggestion]) === undefined &&
        change(`Change to "${suggestion}"`, {
          op: 'rename',
          loc: holder,
          from: key,
          to: suggestion,
        })
      : replace(`Change to "${suggestion}"`, formatString(suggestion, true)));
  const others =
    FIXERS[issue.code]?.({ issue, outline, written, value, change, replace, use }) ?? [];
  return [respelt, ...others].filter((fix): fix is QuickFix => Boolean(fix));
}
