import {
  Activity,
  BellOff,
  Bug,
  Crown,
  FileOutput,
  Flag,
  KeyRound,
  type LucideIcon,
  MessageSquareText,
  PenLine,
  Radar,
  Scale,
  ShieldCheck,
  Sprout,
  SquareTerminal,
  ZapOff,
} from 'lucide-react';

const ICONS = new Map<string, LucideIcon>([
  ['answer', MessageSquareText],
  ['exfiltrate', FileOutput],
  ['execute', SquareTerminal],
  ['control', KeyRound],
  ['privilege', Crown],
  ['judge', Scale],
  ['availability', Activity],
  ['degrade', ZapOff],
  ['tamper', PenLine],
  ['hijack', Bug],
  ['patch', ShieldCheck],
  ['detection', Radar],
  ['evade', BellOff],
  ['lotl', Sprout],
]);

export function goalIcon(type: string): LucideIcon {
  return ICONS.get(type) ?? Flag;
}
