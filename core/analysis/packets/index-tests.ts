/** The tests of a filter that the index answers exactly. It reads only the packets that it must. */
import type { dissectPacket } from './describe.ts';
import { BIT, EITHER_END, FIELDS, type FieldName, PROTOCOLS, type ProtocolName } from './fields.ts';
import type { SimpleTest } from './filter-syntax.ts';
import { bytesOf, type Value, type ValueTest, valueTest } from './filter-values.ts';
import type { PacketIndex } from './packet-index.ts';

/** What has been read of a packet so far: first its bytes, then its fields too. */
type Read = { bytes: Buffer } & Partial<Awaited<ReturnType<typeof dissectPacket>>>;
/** Undefined means that it takes more of the packet to tell. */
export type Test = (id: number, packet?: Read) => boolean | undefined;

const MAY_QUOTE = BIT.icmp | BIT.icmpv6;

const isProtocol = (name: string): name is ProtocolName => Object.hasOwn(PROTOCOLS, name);

function fieldsNamed(name: string): [FieldName, ...FieldName[]] | undefined {
  if (Object.hasOwn(FIELDS, name)) return [name as FieldName];
  return Object.hasOwn(EITHER_END, name) ? EITHER_END[name] : undefined;
}

function indexedReader(
  index: PacketIndex,
  name: FieldName,
): ((id: number) => Value | undefined) | undefined {
  const { flows, sides } = index;
  if (name === 'conversation') return (id) => sides.get(id) >>> 1;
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
  const bit = BIT[names[0]?.split('.')[0] as ProtocolName] ?? BIT.frame;
  const readers = names.flatMap((name) => indexedReader(index, name) ?? []);
  return (id, packet) => {
    const protocols = index.protocols.get(id);
    if (!(protocols & bit)) return false;
    if (packet?.tree && bit !== BIT.frame) {
      return packet.tree.layers.some(({ fields }) =>
        fields.some(({ name, value }) => names.includes(name) && holds(value)),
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

export function not(test: Test): Test {
  return (id, packet) => {
    const result = test(id, packet);
    return result === undefined ? undefined : !result;
  };
}

/** `decisive` is the answer of one side that settles both: false for "and", true for "or". */
export function join(decisive: boolean, left: Test, right: Test): Test {
  return (id, packet) => {
    const first = left(id, packet);
    if (first === decisive) return decisive;
    const second = right(id, packet);
    return first === undefined && second !== decisive ? undefined : second;
  };
}

/** What a packet that is not decoded in full holds is not known, apart from its frame. */
function isExact(index: PacketIndex, name: string): boolean {
  if (/^(frame|canary|conversation)\b/.test(name)) return true;
  return name.endsWith('.stream') ? index.numbersStreams : index.undecoded === 0;
}

/** Undefined where only Wireshark can say. Throws for a value that is not of the field's kind. */
export function indexTest(
  index: PacketIndex,
  { field, comparison, values }: SimpleTest,
): Test | undefined {
  const { text: name } = field;
  if (!isExact(index, name)) return undefined;
  if (isProtocol(name) && !comparison) return (id) => (index.protocols.get(id) & BIT[name]) !== 0;
  if (name === 'frame' && comparison === 'contains' && values[0]) {
    const wanted = bytesOf(values[0]);
    return (_, packet) => packet?.bytes.includes(wanted);
  }
  const names = fieldsNamed(name);
  if (!names) return undefined;
  const exists = anyValue(index, names, () => true);
  if (!comparison) return exists;
  const tests = values.map((token) =>
    valueTest(FIELDS[names[0]][0], comparison === '!=' ? '==' : comparison, token, index.names),
  );
  const matches = anyValue(index, names, (value) => tests.some((test) => test(value)));
  return comparison === '!=' ? join(false, exists, not(matches)) : matches;
}
