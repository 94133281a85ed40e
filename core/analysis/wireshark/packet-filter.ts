/** Answers a display filter: from the index where that is exact, and from Wireshark's engine elsewhere. */
import { setImmediate } from 'node:timers/promises';
import { StudioError } from '../../base/errors.ts';
import { formatCount } from '../../base/quantities.ts';
import { keep } from '../column.ts';
import { LIMITS } from '../limits.ts';
import { dissectPacket } from '../packets/describe.ts';
import { BIT } from '../packets/fields.ts';
import { type FilterNode, filterError, parseFilter } from '../packets/filter-syntax.ts';
import { indexTest, join, not, type Test } from '../packets/index-tests.ts';
import type { PacketIndex } from '../packets/packet-index.ts';
import { fitsARequest, INSTALL_HINT } from './sharkd.ts';
import type { Wireshark } from './wireshark.ts';

type Leaf = FilterNode & { type: 'test' };

const PACKETS_BETWEEN_PAUSES = 0x3fff;
/** In a record these count across segments, and Wireshark is shown one segment at a time. */
const COUNTED_BY_US = /^(frame\.number|(tcp|udp)\.stream)$/;
const ADDRESS_FIELD = /^(ip|eth)\.(addr|src|dst)$/;

function leavesOf(node: FilterNode): Leaf[] {
  if (node.type === 'test') return [node];
  return node.type === 'not'
    ? leavesOf(node.operand)
    : [...leavesOf(node.left), ...leavesOf(node.right)];
}

/** Remembers its answers, so that an index that grows is filtered only where it is new. */
export class PacketFilter {
  readonly #index: PacketIndex;
  readonly #wireshark: Wireshark;
  readonly #text: string;
  readonly #root: FilterNode;
  #matches = new Uint8Array(0);
  #selected: Promise<Uint32Array> | undefined;
  #selectedAmong = 0;

  constructor(index: PacketIndex, wireshark: Wireshark, filter: string) {
    this.#index = index;
    this.#wireshark = wireshark;
    this.#text = filter;
    this.#root = parseFilter(filter);
  }

  /** The ids that match, in time order. */
  select(): Promise<Uint32Array> {
    if (!this.#selected || this.#selectedAmong !== this.#index.length) {
      this.#selectedAmong = this.#index.length;
      const scan = (): Promise<Uint32Array> => this.#scan();
      this.#selected = (this.#selected ?? Promise.resolve()).then(scan, scan);
    }
    return this.#selected;
  }

  /** Undefined if the index cannot answer it exactly. */
  #own({ simple }: Leaf): Test | undefined {
    try {
      return simple && indexTest(this.#index, simple);
    } catch (error) {
      // Wireshark takes more forms of a value than we do.
      if (this.#wireshark.canReadAll) return undefined;
      throw error;
    }
  }

  async #compile(node: FilterNode, own: Map<Leaf, Test | undefined>): Promise<Test> {
    if (leavesOf(node).every((leaf) => !own.get(leaf))) return this.#theirs(node);
    if (node.type === 'test') return own.get(node) as Test;
    if (node.type === 'not') return not(await this.#compile(node.operand, own));
    return join(
      node.type === 'or',
      await this.#compile(node.left, own),
      await this.#compile(node.right, own),
    );
  }

  /** Its text, with a guest's name replaced by its addresses. */
  #forWireshark(node: FilterNode): string {
    if (node.type === 'not') return `!(${this.#forWireshark(node.operand)})`;
    if (node.type !== 'test')
      return `(${this.#forWireshark(node.left)} ${node.type} ${this.#forWireshark(node.right)})`;
    const counted = node.tokens.find(({ text, quoted }) => !quoted && COUNTED_BY_US.test(text));
    if (counted && !this.#index.isLoose)
      throw filterError(
        `In a record, "${counted.text}" can only be compared with a number`,
        counted.start,
      );
    const { field, comparison = '', values = [] } = node.simple ?? {};
    const named = ADDRESS_FIELD.test(field?.text ?? '') && /^[=!]=$/.test(comparison);
    const addresses = (name: string): string[] =>
      [...this.#index.names].flatMap(([address, guest]) =>
        guest === name && address.includes(':') === field?.text.startsWith('eth') ? address : [],
      );
    if (!named || !values.some(({ text }) => addresses(text).length > 0))
      return this.#text.slice(node.start, node.end);
    const set = values.flatMap(({ text }) => (addresses(text).length > 0 ? addresses(text) : text));
    const isAmong = `${field?.text} in {${set.join(', ')}}`;
    return comparison === '==' ? isAmong : `(${field?.text} && !(${isAmong}))`;
  }

  async #theirs(node: FilterNode): Promise<Test> {
    const [index, wireshark] = [this.#index, this.#wireshark];
    if (!wireshark.canReadAll) throw this.#unanswerable(node);
    for (const leaf of leavesOf(node)) {
      const text = this.#forWireshark(leaf);
      const refusal = fitsARequest(text)
        ? await wireshark.check(text)
        : "This test is too long for Wireshark's engine";
      if (refusal) throw filterError(refusal, leaf.start);
    }
    if (node.type === 'not') return not(await this.#theirs(node.operand));
    if (node.type !== 'test' && !fitsARequest(this.#forWireshark(node)))
      return join(
        node.type === 'or',
        await this.#theirs(node.left),
        await this.#theirs(node.right),
      );
    const matches = index.length > 0 ? await wireshark.matching(this.#forWireshark(node)) : [];
    return (id) => matches[id] === 1;
  }

  #unanswerable(node: FilterNode): StudioError {
    const index = this.#index;
    const needsPayload = leavesOf(node).some(
      ({ simple }) =>
        !simple || !/^(ip|ipv6|tcp|udp|arp|icmp|icmpv6|eth|vlan)(\.|$)/.test(simple.field.text),
    );
    const mask = BIT.undecoded | (needsPayload ? BIT.payload : 0);
    const count = keep(index.order(), (id) => (index.protocols.get(id) & mask) !== 0).length;
    const asked = `"${this.#text.slice(node.start, node.end)}" cannot be answered exactly`;
    const left = `${count} of ${formatCount(index.length, 'packet')} are not decoded in full`;
    if (!this.#wireshark.program)
      return new StudioError(
        'dissector-missing',
        `${asked} without Wireshark's engine, sharkd: ${left}.`,
        INSTALL_HINT,
      );
    return new StudioError(
      'too-many-packets',
      `${asked}: Wireshark's engine is given at most ${formatCount(LIMITS.dissectedPackets, 'packet')}, and ${left}.`,
      'Export fewer, by address, port or time, and open those.',
    );
  }

  async #scan(): Promise<Uint32Array> {
    const index = this.#index;
    const order = index.order();
    const own = new Map(leavesOf(this.#root).map((leaf) => [leaf, this.#own(leaf)]));
    const test = await this.#compile(this.#root, own);
    const matches = new Uint8Array(order.length);
    // What Wireshark makes of a packet can change with those that follow it.
    const known = [...own.values()].every(Boolean) ? this.#matches : [];
    matches.set(known);
    // In the order of the files, not of time, so that reading ahead pays.
    for (let id = known.length; id < matches.length; id += 1) {
      if (test(id) ?? (await this.#readAndTest(test, id))) matches[id] = 1;
      if ((id & PACKETS_BETWEEN_PAUSES) === PACKETS_BETWEEN_PAUSES) await setImmediate();
    }
    this.#matches = matches;
    return keep(order, (id) => matches[id] === 1);
  }

  async #readAndTest(test: Test, id: number): Promise<boolean | undefined> {
    const bytes = await this.#index.bytes(id);
    return test(id, { bytes }) ?? test(id, { bytes, ...(await dissectPacket(this.#index, id)) });
  }
}
