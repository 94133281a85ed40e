import { type ReactNode, useState } from 'react';
import { formatCount } from '../../../core/base/quantities.ts';
import type { Plan } from '../../../core/model/plan/types.ts';
import { Badge, SearchField, Table } from '../../ui/index.ts';

const MOST_LISTED = 200;
const COLUMNS = [
  'Guest',
  'Kind',
  'Image',
  'CPUs',
  'Memory',
  'Segment',
  'Address',
  'MAC',
  'Gateway',
];

function formatMemory(megabytes: number): string {
  return megabytes < 1024
    ? `${megabytes} MiB`
    : `${(megabytes / 1024).toLocaleString('en', { maximumFractionDigits: 1 })} GiB`;
}

export function totalsText({ totals }: Plan): string {
  const { guests, cpus, memory_mb, disk_gb } = totals;
  return [
    formatCount(guests, 'guest'),
    formatCount(cpus, 'CPU'),
    `${formatMemory(memory_mb)} memory`,
    `${disk_gb.toLocaleString('en')} GiB disk`,
  ].join(' · ');
}

export function PlanPanel({ plan }: { plan: Plan }): ReactNode {
  const [filter, setFilter] = useState('');
  const gateways = new Map(plan.networks.map(({ name, gateway }) => [name, gateway]));
  const guests = plan.guests.filter(({ name, interfaces }) =>
    [name, ...interfaces.flatMap(({ network, ip }) => [network, ip])].some((text) =>
      text.includes(filter),
    ),
  );
  return (
    <>
      <div className="panel-bar">
        <strong>{totalsText(plan)}</strong>
        <Badge tone="info">{plan.requirements.build ? 'Needs a build' : 'Needs no build'}</Badge>
        {plan.requirements.uplink ? (
          <Badge tone="warn">Reaches outside</Badge>
        ) : (
          <Badge tone="ok">Nothing leaves the range</Badge>
        )}
        <span className="spacer" />
        <SearchField label="Filter the plan" value={filter} onValue={setFilter} />
      </div>
      <Table className="plan mono" aria-label="Plan" columns={COLUMNS}>
        {guests.slice(0, MOST_LISTED).map(({ name, kind, image, resources, interfaces }) => (
          <tr key={name}>
            <td>{name}</td>
            <td>{kind}</td>
            <td>{image.name}</td>
            <td>{resources.cpus}</td>
            <td>{formatMemory(resources.memory_mb)}</td>
            <td>{interfaces.map(({ network }) => network).join('\n')}</td>
            <td>
              {interfaces.map(({ ip, prefix_length }) => `${ip}/${prefix_length}`).join('\n')}
            </td>
            <td>{interfaces.map(({ mac }) => mac).join('\n')}</td>
            <td>{interfaces.map(({ network }) => gateways.get(network) ?? 'none').join('\n')}</td>
          </tr>
        ))}
      </Table>
      {guests.length > MOST_LISTED && (
        <p className="panel-note">
          The first {MOST_LISTED} of {guests.length}. Filter to see others.
        </p>
      )}
    </>
  );
}
