import type { EgressEntry, Service } from '../../base/service.ts';
/** A definition with every name, address and route resolved. Drivers see this, never YAML. */
export interface Plan {
  format_version: 1;
  range: { name: string; spec_hash: string; project: string };
  networks: PlanNetwork[];
  /** Hosts, then routers, then the attack box. */
  guests: PlanGuest[];
  /** The guest on which the attacker starts. */
  foothold: { guest: string; egress: FootholdEgress };
  requirements: { build: boolean; uplink: boolean };
  totals: { guests: number; cpus: number; memory_mb: number; disk_gb: number };
}

/** `from` and `to` bound the destination port, inclusive. */
type FootholdEgress = 'none' | 'open' | EgressEntry[];

export interface PlanNetwork {
  name: string;
  cidr: string;
  mode: 'isolated' | 'nat' | 'routed';
  dhcp: boolean;
  /** Where DHCP, DNS and the way out answer. It never forwards between segments. */
  service_address: string | null;
  /** The gateway router's address, else the service address of a `nat` or `routed` network. */
  gateway: string | null;
  /** Where the prober sits, on a network that a challenge probes. It answers nothing. */
  probe_endpoint?: { ip: string; mac: string };
  dns: {
    /** Whether the service address answers DNS. */
    served: boolean;
    /** Every name answered; a dotless record is here in both its forms. */
    records: { name: string; ip: string }[];
    resolvers: string[];
    search: string[];
  };
  /** What guests other than the foothold may reach from a `nat` network. */
  egress: EgressEntry[];
}

export interface PlanInterface {
  /** `eth0`, `eth1`… in the order declared, unless range.studio.yaml names it. */
  device: string;
  network: string;
  ip: string;
  prefix_length: number;
  mac: string;
}

/** A network that the router is attached to matches by device; anything else by address. */
export type AclMatch = { device: string } | { cidrs: string[] };

export interface PlanAclRule {
  /** The endpoints as written, for explanations. */
  from: string;
  to: string;
  source: AclMatch;
  destination: AclMatch;
  action: 'allow' | 'deny';
  services: Service[];
}

export type GuestKind = 'container' | 'vm';

/** What only a VM has. */
export interface PlanMachine {
  /** As asked for. QEMU runs it either way. */
  vmm: 'qemu' | 'cloud-hypervisor';
  firmware: 'bios' | 'uefi' | 'uefi-secure';
  chipset: 'q35' | 'pc';
  nic_model: 'virtio' | 'e1000';
  video: boolean;
  tpm: boolean;
  /** Further disks: blank, or a throwaway copy of an imported image. */
  disks: { bus: 'virtio' | 'ide'; size_gb?: number; source?: string }[];
  nested_virtualization: boolean;
  /** Nothing is configured or run in it. */
  opaque: boolean;
  readiness: 'process' | { tcp: number; timeout?: number };
}

export interface PlanGuest {
  name: string;
  /** A plan in an older record has none: its guests were containers. */
  kind: GuestKind;
  machine?: PlanMachine;
  role: 'host' | 'router' | 'attacker';
  hostname: string;
  os: 'linux' | 'windows';
  /** `digest` is null until the image is resolved against an engine. */
  image: { name: string; digest: string | null };
  cid: number;
  resources: { cpus: number; memory_mb: number; disk_gb: number };
  /** The digest of its entry in `containers`, with the files that the entry copies in. */
  container_digest?: string;
  /** The guest whose network stack it shares. Its interfaces and routes are then that one's. */
  network_of?: string;
  interfaces: PlanInterface[];
  /** Routes beyond the attached subnets; a default route is `0.0.0.0/0`. */
  routes: { to: string; via: string }[];
  resolvers: string[];
  search: string[];
  /** In file order. Empty forwards everything; otherwise the default is to drop. */
  acl: PlanAclRule[];
}
