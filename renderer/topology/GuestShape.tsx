import {
  AppWindow,
  Ban,
  Bug,
  Check,
  CircleDashed,
  CircleX,
  Crosshair,
  Flag,
  Gem,
  Link2,
  LoaderCircle,
  type LucideIcon,
  Router,
  Server,
  TriangleAlert,
} from 'lucide-react';
import type { ReactNode } from 'react';
import type { Point, Size } from './geometry.ts';
import {
  CARD,
  DETAIL_CHARACTER,
  LINKED_HEADER,
  linkedCardOf,
  NAME_CHARACTER,
  ROW_HEIGHT,
  ruleEnds,
  ruleServices,
} from './metrics.ts';
import { type Mark, type PictureGoal, type PictureGuest, shorten, summarize } from './picture.ts';

const MARK_ICONS: Record<Mark['tone'], LucideIcon> = {
  ok: Check,
  warn: TriangleAlert,
  danger: CircleX,
  busy: LoaderCircle,
  info: Crosshair,
  neutral: CircleDashed,
};

function kindOf({ role, isFoothold }: PictureGuest): 'host' | 'router' | 'attacker' {
  return isFoothold ? 'attacker' : role;
}

export function iconOf(guest: PictureGuest): LucideIcon {
  const icons = { host: guest.isWindows ? AppWindow : Server, router: Router, attacker: Crosshair };
  return icons[kindOf(guest)];
}

function roomFor(width: number): number {
  return Math.floor(width / DETAIL_CHARACTER);
}

function Heading({
  guest,
  width,
  y,
}: {
  guest: PictureGuest;
  width: number;
  y: number;
}): ReactNode {
  const Icon = iconOf(guest);
  return (
    <>
      <rect
        className="shape-tile"
        x={9}
        y={9}
        width={28}
        height={28}
        rx={guest.role === 'router' ? 14 : 7}
      />
      <Icon className="shape-icon" x={15} y={15} size={16} aria-hidden />
      <text className="shape-name" x={45} y={y}>
        {shorten(guest.name, Math.floor((width - (guest.isVm ? 80 : 52)) / NAME_CHARACTER))}
      </text>
      {guest.isVm && (
        <g className="shape-detail">
          <rect className="shape-chip" x={width - 33} y={y - 11} width={23} height={15} rx={4} />
          <text x={width - 21.5} y={y} textAnchor="middle">
            VM
          </text>
        </g>
      )}
    </>
  );
}

/** A tab on the card's lower edge, so that goals take no room from what is inside. */
function GoalTab({ goals, card }: { goals: PictureGoal[]; card: Size }): ReactNode {
  const achieved = goals.filter(({ isAchieved }) => isAchieved).length;
  const ids = goals.map(({ id }) => id);
  const text =
    achieved > 0 && goals.length > 1
      ? `${achieved} of ${goals.length} goals`
      : summarize(ids, roomFor(card.width - 56));
  const Icon = achieved === goals.length ? Check : Flag;
  return (
    <g
      className="shape-goals"
      data-tone={achieved > 0 ? 'ok' : 'info'}
      transform={`translate(14 ${card.height - 5})`}
    >
      <title>{goals.map(({ id, type }) => `Goal ${id} (${type})`).join('\n')}</title>
      <rect className="shape-pill" width={text.length * DETAIL_CHARACTER + 27} height={16} rx={8} />
      <Icon x={6} y={3} size={10} strokeWidth={2.5} aria-hidden />
      <text x={20} y={12}>
        {text}
      </text>
    </g>
  );
}

function plainSummary(guest: PictureGuest, room: number): string {
  if (guest.role === 'router') {
    const { more } = linkedCardOf(guest).rules;
    if (guest.rules.length === 0) return 'forwards everything';
    return more > 0 ? `+${more} rules, drops the rest` : 'drops everything else';
  }
  if (guest.isFoothold && guest.role === 'host')
    return summarize(['foothold', ...guest.services], room);
  return summarize(guest.services, room) || shorten(guest.image, room);
}

interface MarkLineProps extends Point {
  mark: Mark;
  icon?: LucideIcon;
  /** Where its text must end. */
  end: number;
}

function MarkLine({
  mark,
  icon: Icon = mark.icon ?? MARK_ICONS[mark.tone],
  x,
  y,
  end,
}: MarkLineProps): ReactNode {
  return (
    <g className="shape-toned" data-tone={mark.tone}>
      <Icon x={x} y={y - 10} size={12} aria-hidden />
      <text x={x + 16} y={y}>
        {shorten(mark.text, roomFor(end - x - 16))}
      </text>
    </g>
  );
}

/** Stands where a guest's own address would. */
function SharedNetwork({ owner, width }: { owner: string; width: number }): ReactNode {
  const text = `shares ${shorten(owner, roomFor(width - 69) - 7)}`;
  return <MarkLine mark={{ tone: 'info', text }} icon={Link2} x={45} y={36} end={width - 8} />;
}

/** The last line: a view's mark or else the services, and the seeded weaknesses and data. */
function Footer(props: { guest: PictureGuest; mark?: Mark; width: number; y: number }): ReactNode {
  const { guest, mark, width, y } = props;
  const count = mark ? 0 : guest.weaknesses.length;
  const gemX = width - 22;
  const bugX =
    (guest.holdsSensitiveData ? gemX - 4 : width - 10) -
    13 -
    String(count).length * DETAIL_CHARACTER;
  const end = count > 0 ? bugX - 4 : guest.holdsSensitiveData ? gemX - 4 : width - 8;
  return (
    <>
      {mark ? (
        <MarkLine mark={mark} x={10} y={y} end={end} />
      ) : (
        <text className={guest.services.length > 0 ? 'shape-detail' : 'shape-faint'} x={10} y={y}>
          {plainSummary(guest, roomFor(end - 10))}
        </text>
      )}
      {count > 0 && (
        <g className="shape-toned" data-tone="warn">
          <title>{`Seeded weaknesses: ${guest.weaknesses.join(', ')}`}</title>
          <Bug x={bugX} y={y - 10} size={12} aria-hidden />
          <text x={bugX + 14} y={y}>
            {count}
          </text>
        </g>
      )}
      {guest.holdsSensitiveData && (
        <g className="shape-prize">
          <title>Holds sensitive data</title>
          <Gem x={gemX} y={y - 10} size={12} aria-hidden />
        </g>
      )}
    </>
  );
}

function Row(props: Point & { left: string; right: string; width: number }): ReactNode {
  const { left, right, x, y, width } = props;
  return (
    <>
      <text className="shape-detail" x={x} y={y}>
        {shorten(left, roomFor(width - x - 10) - right.length - 1)}
      </text>
      <text className="shape-value" x={width - 10} y={y} textAnchor="end">
        {right}
      </text>
    </>
  );
}

function LinkedBody({ guest, mark }: { guest: PictureGuest; mark?: Mark }): ReactNode {
  const { width, height, interfaces, rules, divider } = linkedCardOf(guest);
  const rows = interfaces.shown.map(({ network, ip = '' }) => ({ left: network, right: ip }));
  if (interfaces.more > 0) rows.push({ left: `+${interfaces.more} segments`, right: '' });
  if (rows.length === 0) rows.push({ left: 'not connected', right: '' });
  return (
    <>
      <rect
        className="shape-card"
        width={width}
        height={height}
        rx={guest.role === 'router' ? 20 : 9}
      />
      <Heading guest={guest} width={width} y={mark || guest.networkOf ? 21 : 27.5} />
      {guest.networkOf && !mark && <SharedNetwork owner={guest.networkOf} width={width} />}
      {/* Under a router's rules, a mark would read as one more. */}
      {mark && <MarkLine mark={mark} x={45} y={36} end={width - 8} />}
      {rows.map((row, index) => (
        <Row
          // biome-ignore lint/suspicious/noArrayIndexKey: rows hold no state.
          key={index}
          {...row}
          x={10}
          y={LINKED_HEADER + 12 + index * ROW_HEIGHT}
          width={width}
        />
      ))}
      <path className="shape-divider" d={`M1 ${divider}H${width - 1}`} />
      {rules.shown.map((rule, index) => {
        const Icon = rule.action === 'allow' ? Check : Ban;
        const y = divider + 16 + index * ROW_HEIGHT;
        return (
          // biome-ignore lint/suspicious/noArrayIndexKey: a rule is known by its place.
          <g key={index} className="shape-rule" data-kind={rule.action}>
            <title>{`Rule ${index + 1}: ${rule.action} ${rule.services.join(', ')} from ${rule.from} to ${rule.to}`}</title>
            <Icon x={10} y={y - 10} size={12} aria-hidden />
            <Row left={ruleEnds(rule)} right={ruleServices(rule)} x={26} y={y} width={width} />
          </g>
        );
      })}
      <Footer guest={guest} width={width} y={height - 11} />
    </>
  );
}

export interface GuestShapeProps {
  guest: PictureGuest;
  isMember: boolean;
  mark?: Mark;
}

export function GuestShape({ guest, isMember, mark }: GuestShapeProps): ReactNode {
  return (
    <g className="shape-guest" data-kind={kindOf(guest)} data-mark={mark?.tone}>
      <title>
        {[
          guest.name,
          `${guest.image}, in a ${guest.isVm ? 'VM' : 'container'}`,
          guest.networkOf && `Shares the interfaces and addresses of ${guest.networkOf}`,
          ...guest.services,
          mark?.text,
        ]
          .filter(Boolean)
          .join('\n')}
      </title>
      {isMember ? (
        <>
          <rect className="shape-card" {...CARD} rx={9} />
          <Heading guest={guest} width={CARD.width} y={21} />
          {guest.networkOf ? (
            <SharedNetwork owner={guest.networkOf} width={CARD.width} />
          ) : (
            <text className="shape-detail" x={45} y={36}>
              {shorten(guest.interfaces[0]?.ip ?? '', 20)}
            </text>
          )}
          <Footer guest={guest} mark={mark} width={CARD.width} y={57} />
        </>
      ) : (
        <LinkedBody guest={guest} mark={mark} />
      )}
      {guest.goals.length > 0 && (
        <GoalTab goals={guest.goals} card={isMember ? CARD : linkedCardOf(guest)} />
      )}
    </g>
  );
}
