import { GATEWAY_MAC_PREFIX } from '../../../format/receipt/policy.ts';
import { stackOf } from '../../../model/plan/containers.ts';
import type { Plan } from '../../../model/plan/types.ts';

/** Kernel names go by position: an author's names may pass 15 bytes, or be alike when cut. */
export class Devices {
  readonly #networks: Map<string, number>;
  readonly #guests: Map<string, number | undefined>;

  constructor(plan: Plan) {
    this.#networks = new Map(plan.networks.map(({ name }, index) => [name, index]));
    const positions = new Map(plan.guests.map(({ name }, index) => [name, index]));
    this.#guests = new Map(plan.guests.map((guest) => [guest.name, positions.get(stackOf(guest))]));
  }

  bridge(network: string): string {
    return `s${this.#networks.get(network)}`;
  }

  bridgeMac(network: string): string {
    return this.#mac('02:52:53:00', network);
  }

  serviceMac(network: string): string {
    return this.#mac(GATEWAY_MAC_PREFIX, network);
  }

  guestPort(guest: string, network: string): string {
    return `${this.bridge(network)}g${this.#guests.get(guest)}`;
  }

  /** Tells a guest's port from the others on its bridge. It is 0 for one of ours. */
  markOf(port: string): number {
    return Number(/g(\d+)$/.exec(port)?.[1] ?? -1) + 1;
  }

  proberPort(network: string): string {
    return `${this.bridge(network)}probe`;
  }

  servicePort(network: string): string {
    return `${this.bridge(network)}svc`;
  }

  #mac(prefix: string, network: string): string {
    const index = (this.#networks.get(network) ?? 0).toString(16).padStart(4, '0');
    return `${prefix}:${index.slice(0, 2)}:${index.slice(2)}`;
  }
}
