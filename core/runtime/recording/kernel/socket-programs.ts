/**
 * Which process is on which socket. Tracing system calls would slow the whole machine, and no other
 * tracepoint is in `accept`, so a process is reported when it first reads a connection, or closes it.
 */
import { Program, type Value, type Variable } from './bpf.ts';
import {
  countAsLost,
  draft,
  type Kernel,
  outsideNumber,
  PAYLOAD,
  send,
  type TracingProgram,
} from './events.ts';

const FAMILY = { unix: 1, ipv4: 2, ipv6: 10 };
const PROTOCOL = { tcp: 6, udp: 17 };
const TCP_STATE = { established: 1, synSent: 2, finWait: 4, lastAck: 9 };
const RAW_SOCKET = 3;
const ONLY_IF_NEW = 1;
const [REFUSED, CANCELLED] = [111, 125];

/** A socket's payload. It ends before the IPv6 addresses unless it has them. */
const SOCKET = {
  remote: 0,
  local: 4,
  remotePort: 8,
  localPort: 10,
  protocol: 12,
  errno: 14,
  remote6: 16,
  local6: 32,
};
const SOCKET_BYTES = 48;
/** An event that waits for its answer is followed by its process, as the whole kernel numbers it. */
const DIALLER = PAYLOAD + SOCKET_BYTES;
export const DIALLING_BYTES = DIALLER + 8;

export interface SocketEnds {
  proto: 'tcp' | 'udp';
  local: string;
  remote: string;
  failed?: 'refused' | 'unanswered';
}

/** Undefined for a payload that is not one, which a VM can send. */
export function readSocket(payload: Buffer): SocketEnds | undefined {
  if (payload.length < SOCKET.remote6) return undefined;
  // An IPv6 socket that speaks IPv4 has its addresses in both forms.
  const isIpv6 =
    payload.length >= SOCKET_BYTES &&
    payload.toString('hex', SOCKET.remote6, SOCKET.remote6 + 12) !== '00000000000000000000ffff';
  const end = (ipv4: number, ipv6: number, port: number): string => {
    const groups = isIpv6 ? payload.toString('hex', ipv6, ipv6 + 16).match(/..../g) : undefined;
    const address = groups
      ? new URL(`http://[${groups.join(':')}]`).hostname
      : `${payload[ipv4]}.${payload[ipv4 + 1]}.${payload[ipv4 + 2]}.${payload[ipv4 + 3]}`;
    return `${address}:${payload.readUInt16BE(port)}`;
  };
  const errno = payload.readUInt16LE(SOCKET.errno);
  return {
    proto: payload.readUInt16LE(SOCKET.protocol) === PROTOCOL.udp ? 'udp' : 'tcp',
    local: end(SOCKET.local, SOCKET.local6, SOCKET.localPort),
    remote: end(SOCKET.remote, SOCKET.remote6, SOCKET.remotePort),
    failed: errno === 0 ? undefined : errno === REFUSED ? 'refused' : 'unanswered',
  };
}

class SocketCode {
  readonly #code: Program;
  readonly #kernel: Kernel;
  readonly #socket: Variable;

  constructor(code: Program, kernel: Kernel, socket: Variable) {
    this.#code = code;
    this.#kernel = kernel;
    this.#socket = socket;
  }

  field(name: keyof Kernel['offsets'], width: 2 | 4 | 8 = 2): Variable {
    return this.#code.read(this.#socket, this.#kernel.offsets[name], width);
  }

  /** Its address is soon another socket's, so it is known by its ports and its random hash. */
  identity(): Variable {
    const code = this.#code;
    const hash = code.compute(this.field('sock.sk_txhash', 4), '<<', 32);
    return code.compute(hash, '+', this.field('sock_common.skc_dport', 4));
  }

  send(event: Variable, errno: Value): void {
    const [code, at] = [this.#code, this.#kernel.offsets];
    const copy = (to: keyof typeof SOCKET, from: keyof typeof at, bytes: number): void =>
      code.copy(event, PAYLOAD + SOCKET[to], this.#socket, at[from], bytes);
    copy('remote', 'sock_common.skc_daddr', 4);
    copy('local', 'sock_common.skc_rcv_saddr', 4);
    copy('remotePort', 'sock_common.skc_dport', 2);
    copy('localPort', 'inet_sock.inet_sport', 2);
    copy('protocol', 'sock.sk_protocol', 2);
    code.store(event, PAYLOAD + SOCKET.errno, errno, 2);
    const bytes = code.variable(SOCKET.remote6);
    code.when(this.field('sock_common.skc_family'), '==', FAMILY.ipv6, () => {
      copy('remote6', 'sock_common.skc_v6_daddr', 16);
      copy('local6', 'sock_common.skc_v6_rcv_saddr', 16);
      code.set(bytes, SOCKET_BYTES);
    });
    send(code, this.#kernel, event, bytes);
  }

  /** Reports the current process on it, the first time. */
  reportUse(): void {
    const [code, kernel] = [this.#code, this.#kernel];
    code.scope(() => requireUntold(code, kernel, currentProcess(code), this.identity()));
    this.send(draft(code, kernel, 'use').event, 0);
  }
}

const currentProcess = (code: Program): Variable =>
  code.compute(code.call('get_current_pid_tgid'), '>>', 32);

/** Two variables that are made in turn lie side by side, and so are one key. */
function toldKey(code: Program, process: Variable, about: Variable): Value {
  code.variable(process);
  return { addressOf: code.variable(about) };
}

function markTold(code: Program, { maps }: Kernel, key: Value): void {
  code.call('map_update_elem', maps.told, key, { addressOf: code.variable(0) }, ONLY_IF_NEW);
}

/** Before its guest is looked for, so that any later read costs one look-up. */
function requireUntold(code: Program, kernel: Kernel, process: Variable, about: Variable): void {
  const key = toldKey(code, process, about);
  code.require(code.call('map_lookup_elem', kernel.maps.told, key), '==', 0);
  markTold(code, kernel, key);
}

/**
 * A connection gets its own port only after its process has asked for it, so its event waits for the
 * answer. That may come in an interrupt, which must leave `scratch` alone.
 */
export function connectProgram(kernel: Kernel): TracingProgram {
  const { maps } = kernel;
  const code = Program.assemble((code) => {
    const [address, before, after] = [code.argument(0), code.argument(1), code.argument(2)];
    const socket = new SocketCode(code, kernel, address);
    code.require(socket.field('sock.sk_protocol'), '==', PROTOCOL.tcp);
    code.when(after, '==', TCP_STATE.synSent, () => {
      const { event } = draft(code, kernel, 'connect');
      code.store(event, DIALLER, currentProcess(code));
      const refusal = code.call('map_update_elem', maps.dialling, { addressOf: address }, event, 0);
      code.when(refusal, '!=', 0, () => countAsLost(code, kernel, event));
    });
    code.when(before, '==', TCP_STATE.synSent, () => {
      const event = code.lookUp(maps.dialling, address);
      const errno = code.variable(0);
      code.when(after, '!=', TCP_STATE.established, () => {
        code.set(errno, socket.field('sock.sk_err', 4));
        code.when(errno, '==', 0, () => code.set(errno, CANCELLED));
      });
      socket.send(event, errno);
      markTold(code, kernel, toldKey(code, code.load(event, DIALLER), socket.identity()));
      code.call('map_delete_elem', maps.dialling, { addressOf: address });
    });
    code.when(after, '!=', TCP_STATE.finWait, () => code.require(after, '==', TCP_STATE.lastAck));
    socket.reportUse();
  });
  return { tracepoint: 'inet_sock_set_state', code };
}

/** What a Unix socket holds belongs to its sender's end. The payload is the process that connected. */
function reportServing(code: Program, kernel: Kernel, sender: SocketCode): void {
  const { offsets: at } = kernel;
  const own = sender.field('unix_sock.peer', 8);
  // Only the end that was accepted has the listener's name.
  code.require(code.read(own, at['unix_sock.addr']), '!=', 0);
  const client = code.read(own, at['sock.sk_peer_pid']);
  code.require(client, '!=', 0);
  code.scope(() => {
    const number = code.read(client, at['pid.numbers'] + at['upid.nr'], 4);
    requireUntold(code, kernel, currentProcess(code), number);
  });
  const { event, level } = draft(code, kernel, 'serve');
  code.store(event, PAYLOAD, outsideNumber(code, kernel, client, level), 4);
  send(code, kernel, event, 4);
}

export function readProgram(kernel: Kernel): TracingProgram {
  const code = Program.assemble((code) => {
    const socket = new SocketCode(
      code,
      kernel,
      code.read(code.argument(0), kernel.offsets['sk_buff.sk']),
    );
    const family = socket.field('sock_common.skc_family');
    code.when(family, '==', FAMILY.unix, () => reportServing(code, kernel, socket));
    code.when(family, '!=', FAMILY.ipv4, () => code.require(family, '==', FAMILY.ipv6));
    code.require(socket.field('sock.sk_protocol'), '==', PROTOCOL.tcp);
    code.require(socket.field('sock.sk_type'), '!=', RAW_SOCKET);
    socket.reportUse();
  });
  return { tracepoint: 'skb_copy_datagram_iovec', code };
}

/** Linux has this tracepoint since 6.3. */
export function datagramProgram(kernel: Kernel): TracingProgram {
  const code = Program.assemble((code) => {
    const socket = new SocketCode(code, kernel, code.argument(0));
    code.require(socket.field('sock.sk_protocol'), '==', PROTOCOL.udp);
    code.require(socket.field('sock.sk_type'), '!=', RAW_SOCKET);
    socket.reportUse();
  });
  return { tracepoint: 'sock_send_length', code };
}
