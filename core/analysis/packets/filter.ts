/** Runs a filter on the index, and reads only the packets about which the index cannot say. */
import { setImmediate } from 'node:timers/promises';
import { keep } from '../column.ts';
import { dissectPacket } from './describe.ts';
import {
  BIT,
  EITHER_END,
  FIELDS,
  FILTER_NAMES,
  type FieldName,
  type ProtocolName,
} from './fields.ts';
import { type FilterNode, filterError, parseFilter, type Token } from './filter-syntax.ts';
import { bytesOf, patternTest, type Value, type ValueTest, valueTest } from './filter-values.ts';
import type { PacketIndex } from './packet-index.ts';

/** What has been read of a packet so far: first its bytes, then its fields too. */
type Read = { bytes: Buffer } & Partial<Awaited<ReturnType<typeof dissectPacket>>>;
/** Undefined means that it takes more of the packet to tell. */
type Test = (id: number, packet?: Read) => boolean | undefined;

const PACKETS_BETWEEN_PAUSES = 0x3fff;
const MAY_QUOTE = BIT.icmp | BIT.icmpv6;

const isProtocol = (name: string): name is ProtocolName => Object.hasOwn(BIT, name);

function fieldsNamed({ text, column }: Token): [FieldName, ...FieldName[]] {
  if (Object.hasOwn(FIELDS, text)) return [text as FieldName];
  const both = Object.hasOwn(EITHER_END, text) && EITHER_END[text];
  if (both) return both;
  const family = FILTER_NAMES.filter((name) => name.startsWith(`${text.split('.')[0]}.`));
  const known = family.length > 0 ? family : Object.keys(BIT);
  throw filterError(
    `"${text}" is not a known protocol or field`,
    column,
    `Use one of: ${known.join(', ')}.`,
  );
}

function indexedReader(
  index: PacketIndex,
  name: FieldName,
): ((id: number) => Value | undefined) | undefined {
  const { flows, sides } = index;
  if (name === 'frame.number') return (id) => index.number(id);
  if (name === 'frame.len') return (id) => index.lengths.get(id);
  if (name === 'frame.cap_len') return (id) => index.captured.get(id);
  if (name === 'frame.interface_name') return (id) => index.segment(id) || undefined;
  if (name === 'frame.time_epoch')
    return (id) => (index.time(id) === null ? undefined : index.wall(id));
  const end = name.includes('.dst') ? 1 : 0;
  if (/^ip(v6)?\.(src|dst)$/.test(name)) {
    return (id) => {
      const address = flows.address(sides.get(id) ^ end);
      // A packet cut inside its IP header is filed under its MAC addresses.
      return address === '' || (address.length === 17 && /^(\w\w:){5}\w\w$/.test(address))
        ? undefined
        : address;
    };
  }
  if (/^(tcp|udp)\.(src|dst)port$/.test(name)) return (id) => flows.port(sides.get(id) ^ end);
  if (!/^(tcp|udp)\.stream$/.test(name)) return undefined;
  return (id) =>
    flows.port(sides.get(id)) === undefined ? undefined : flows.stream(sides.get(id) >>> 1);
}

function anyValue(index: PacketIndex, names: FieldName[], holds: ValueTest): Test {
  const bit = BIT[names[0]?.split('.')[0] as ProtocolName];
  const readers = names.flatMap((name) => indexedReader(index, name) ?? []);
  return (id, packet) => {
    const protocols = index.protocols.get(id);
    if (!(protocols & bit)) return false;
    if (packet?.tree) {
      return packet.tree.layers.some(({ fields }) =>
        fields.some(({ name, value }) => names.includes(name as FieldName) && holds(value)),
      );
    }
    // As in Wireshark, the packet that an ICMP error quotes counts too.
    if (readers.length === 0 || (protocols & MAY_QUOTE && bit !== BIT.frame)) return undefined;
    for (const read of readers) {
      const value = read(id);
      if (value !== undefined && holds(value)) return true;
    }
    return false;
  };
}

function not(test: Test): Test {
  return (id, packet) => {
    const result = test(id, packet);
    return result === undefined ? undefined : !result;
  };
}

/** `decisive` is the answer of one side that settles both: false for "and", true for "or". */
function join(decisive: boolean, left: Test, right: Test): Test {
  return (id, packet) => {
    const first = left(id, packet);
    if (first === decisive) return decisive;
    const second = right(id, packet);
    return first === undefined && second !== decisive ? undefined : second;
  };
}

/** `mayHold` is asked of the whole packet first, which saves decoding most of them. */
function protocolBytes(
  index: PacketIndex,
  name: ProtocolName,
  holds: (bytes: Buffer) => boolean,
  mayHold?: (bytes: Buffer) => boolean,
): Test {
  return (id, packet) => {
    if (!(index.protocols.get(id) & BIT[name])) return false;
    if (!packet) return undefined;
    if (name === 'frame') return holds(packet.bytes);
    if (!packet.frame || !packet.tree) {
      const isAbsent =
        mayHold?.(packet.bytes) === false && index.fragments.partsOf(id).length === 0;
      return isAbsent ? false : undefined;
    }
    const start = packet.tree.layers.find((layer) => layer.name === name)?.start;
    return holds(packet.frame.bytes.subarray(start, packet.frame.end));
  };
}

function compile(index: PacketIndex, node: FilterNode): Test {
  if ('left' in node)
    return join(node.type === 'or', compile(index, node.left), compile(index, node.right));
  if (node.type === 'not') return not(compile(index, node.operand));
  const { text: name, column } = node.field;
  if (isProtocol(name)) {
    if (node.type === 'exists') return (id) => (index.protocols.get(id) & BIT[name]) !== 0;
    if (node.comparison === 'contains') {
      const wanted = bytesOf(node.values[0] as Token);
      const contains = (bytes: Buffer): boolean => bytes.includes(wanted);
      return protocolBytes(index, name, contains, contains);
    }
    if (node.comparison === 'matches') {
      const matches = patternTest(node.values[0] as Token);
      return protocolBytes(index, name, (bytes) => matches(bytes.toString('latin1')));
    }
    throw filterError(`"${name}" is a protocol, which has no value`, column);
  }
  const names = fieldsNamed(node.field);
  const exists = anyValue(index, names, () => true);
  if (node.type === 'exists') return exists;
  const comparison = node.comparison === '!=' ? '==' : node.comparison;
  const tests = node.values.map((token) =>
    valueTest(FIELDS[names[0]][0], comparison, token, index.names),
  );
  const matches = anyValue(index, names, (value) => tests.some((test) => test(value)));
  return node.comparison === '!=' ? join(false, exists, not(matches)) : matches;
}

/** Remembers its answers, so that an index that grows is filtered only where it is new. */
export class PacketFilter {
  readonly #index: PacketIndex;
  readonly #test: Test;
  #matches = new Uint8Array(0);
  #selected: Promise<Uint32Array> | undefined;
  #selectedAmong = 0;

  constructor(index: PacketIndex, filter: string) {
    this.#index = index;
    this.#test = compile(index, parseFilter(filter));
  }

  /** The ids that match, in time order. */
  select(): Promise<Uint32Array> {
    if (!this.#selected || this.#selectedAmong !== this.#index.length) {
      this.#selectedAmong = this.#index.length;
      this.#selected = (this.#selected ?? Promise.resolve()).then(() => this.#scan());
    }
    return this.#selected;
  }

  async #readAndTest(id: number): Promise<boolean | undefined> {
    const bytes = await this.#index.bytes(id);
    return (
      this.#test(id, { bytes }) ??
      this.#test(id, { bytes, ...(await dissectPacket(this.#index, id)) })
    );
  }

  async #scan(): Promise<Uint32Array> {
    const order = this.#index.order();
    const matches = new Uint8Array(order.length);
    matches.set(this.#matches);
    // In the order of the files, not of time, so that reading ahead pays.
    for (let id = this.#matches.length; id < matches.length; id += 1) {
      if (this.#test(id) ?? (await this.#readAndTest(id))) matches[id] = 1;
      if ((id & PACKETS_BETWEEN_PAUSES) === PACKETS_BETWEEN_PAUSES) await setImmediate();
    }
    this.#matches = matches;
    return keep(order, (id) => matches[id] === 1);
  }
}
