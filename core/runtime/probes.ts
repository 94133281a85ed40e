/** Ways to try a live range from outside its guests, so that they work whatever an image holds. */
import type { PlanGuest, PlanNetwork } from '../model/plan/types.ts';

export interface RangeProbes {
  /** The inspector is privileged, so it lasts only as long as `work`. */
  inspect<T>(work: (inspector: Inspector) => Promise<T>): Promise<T>;
  /** Has each source try each service of every other destination. Both ends are our own programs. */
  tryFlows(trial: FlowTrial): Promise<FlowResults>;
  /** Starts a client that is no guest, and that only the holders of these addresses can answer. */
  startProber(routes: ProbeRoute[]): Promise<ProberClient>;
}

export interface Inspector {
  listeners(guest: string): Promise<Listeners>;
  /** The systemd services that hold a port: an empty name for a holder in none, `init` for systemd. */
  listenerUnits(guest: string, port: number): Promise<string[]>;
  /** Tries every target from one guest's place on the network, and returns what answered. */
  sweepPorts(from: string, targets: SweepTarget[]): Promise<SweepAnswer[]>;
}

/** The programs that hold each listening TCP or UDP port, by their paths in the guest. */
export type Listeners = Map<number, string[]>;

/** `closed` is a reset: something holds the address, and nothing listens on the port. */
export interface SweepAnswer {
  address: string;
  service: 'icmp' | `tcp/${number}`;
  state: 'open' | 'closed';
}

export interface SweepTarget {
  address: string;
  ports: number[];
  ping?: boolean;
}

export interface FlowTrial {
  sources: PlanGuest[];
  destinations: PlanGuest[];
  /** As `tcp/80`, `udp/53` or `icmp`. */
  services: string[];
}

export interface FlowResults {
  hasReached(from: PlanGuest, to: PlanGuest, service: string): boolean;
  /** Whether a program of the guest's own holds the port. */
  isBusy(to: PlanGuest, service: string): boolean;
}

export interface ProbeRoute {
  ip: string;
  network: PlanNetwork;
}

interface ProbeReply {
  answer: Buffer;
  milliseconds: number;
  /** Empty unless the exchange failed. */
  error: string;
}

/** A prober ends every probe itself, so this long a silence is its fault and not the service's. */
export const PROBER_SILENCE_MS = 20_000;

export interface ProberClient {
  /** Sends a request over TCP. Undefined when the prober itself has failed, or was stopped. */
  ask(ip: string, port: number, request: Buffer): Promise<ProbeReply | undefined>;
  readonly ended: Promise<void>;
  stop(): Promise<void>;
}
