import { RotateCw, ScrollText, SquareTerminal } from 'lucide-react';
import type { ReactNode } from 'react';
import { formatBytes, formatCount } from '../../core/base/quantities.ts';
import type { PlanGuest } from '../../core/model/plan/types.ts';
import { api } from '../api/client.ts';
import {
  confirm,
  Facts,
  IconButton,
  ListRow,
  Section,
  ToneIcon,
  toast,
  toastFailure,
} from '../ui/index.ts';
import { openTerminal, showLogs } from './dock.ts';
import {
  hasShell,
  isCutOff,
  isUp,
  type RunState,
  type SegmentTraffic,
  TRAFFIC_HISTORY_SECONDS,
} from './fold.ts';
import { guestLooks, UNREACHABLE } from './labels.ts';
import { useNow } from './use-now.ts';

export async function restartGuest(id: string, guest: string): Promise<void> {
  const message = 'Its processes and terminals end. The restart goes in the record.';
  if (!(await confirm({ title: `Restart ${guest}?`, message, confirmLabel: 'Restart' }))) return;
  await api.runs
    .restartGuest({ id, guest })
    .then(() => toast(`${guest} has restarted.`), toastFailure);
}

interface RunProps {
  id: string;
  state: RunState;
}

function GuestDetails({ id, state, guest }: RunProps & { guest: PlanGuest }): ReactNode {
  const { name, image, resources, interfaces } = guest;
  return (
    <div className="run-guest">
      <Facts
        facts={{
          Kind: guest.kind === 'vm' ? 'VM' : 'container',
          Image: image.name,
          Limits: `${resources.cpus} CPU, ${resources.memory_mb} MB`,
          ...Object.fromEntries(
            interfaces.map(({ device, ip }) => [device, <code key={ip}>{ip}</code>]),
          ),
        }}
      />
      <div className="actions">
        <IconButton
          icon={SquareTerminal}
          label={`New terminal on ${name}`}
          disabled={!hasShell(state, name)}
          onClick={() => openTerminal(id, name)}
        />
        <IconButton
          icon={ScrollText}
          label={`Logs of ${name}`}
          onClick={() => showLogs(id, name)}
        />
        <IconButton
          icon={RotateCw}
          label={`Restart ${name}`}
          disabled={!isUp(state)}
          onClick={() => restartGuest(id, name)}
        />
      </div>
    </div>
  );
}

/** Packets in each second of the last minute. */
function Sparkline({ recent, now }: Pick<SegmentTraffic, 'recent'> & { now: number }): ReactNode {
  const height = 18;
  const most = Math.max(10, ...recent.map(({ packets }) => packets));
  const bars = recent.map(({ wall, packets }) => {
    const x = Math.round(TRAFFIC_HISTORY_SECONDS - 1 - (now - wall));
    return `M${x} ${height}v-${1 + Math.sqrt(packets / most) * (height - 1)}`;
  });
  return (
    <svg
      className="run-sparkline"
      width={TRAFFIC_HISTORY_SECONDS}
      height={height}
      aria-hidden="true"
    >
      <path d={bars.join('')} />
    </svg>
  );
}

interface RangeOutlineProps extends RunProps {
  selected?: string;
  onSelect(name: string): void;
}

export function RangeOutline({ id, state, selected, onSelect }: RangeOutlineProps): ReactNode {
  const clock = useNow(isUp(state));
  const now = isUp(state) ? clock : state.wall;
  if (!state.plan) return null;
  return (
    <>
      <Section title="Guests">
        {state.plan.guests.map((guest) => {
          const { name } = guest;
          const guestState = state.guests.get(name)?.state;
          const look = isCutOff(state) ? UNREACHABLE : guestState && guestLooks[guestState];
          return (
            <div key={name}>
              <ListRow
                data-testid={`guest-${name}`}
                icon={<ToneIcon tone={look?.tone ?? 'neutral'} />}
                trailing={look?.label}
                selected={name === selected}
                onClick={() => onSelect(name)}
              >
                {name} {guest.kind === 'vm' && <span className="faint run-kind">VM</span>}
              </ListRow>
              {name === selected && <GuestDetails id={id} state={state} guest={guest} />}
            </div>
          );
        })}
      </Section>
      {(isUp(state) || state.traffic.size > 0) && (
        <Section title="Traffic">
          {state.plan.networks.map(({ name }) => {
            const { packets = 0, bytes = 0, recent = [] } = state.traffic.get(name) ?? {};
            return (
              <ListRow
                key={name}
                data-testid={`segment-${name}`}
                detail={`${formatCount(packets, 'packet')} · ${formatBytes(bytes)}`}
                trailing={<Sparkline recent={recent} now={now} />}
                selected={name === selected}
                onClick={() => onSelect(name)}
              >
                {name}
              </ListRow>
            );
          })}
        </Section>
      )}
    </>
  );
}
